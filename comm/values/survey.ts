// Walks a value before it travels. Serialisers change some values silently, so this finds which one is
// exact for it, and refuses what neither can carry.
import { types } from 'node:util';
import { ARRAY_TYPES, isTypedArray } from '../../system/typed-array.ts';
import { hasNamedProperties } from './lists.ts';

/** Both serialisers recurse, and must not overflow the receiver's stack. */
const MAX_DEPTH = 1000;
const ERRORS = new Set(
  [Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError, AggregateError].map(
    ({ name }) => name,
  ),
);
const PACKABLE_ARRAYS = new Set<unknown>(ARRAY_TYPES.map(({ prototype }) => prototype));
const LEAVES = new Set([...ARRAY_TYPES, Buffer, ArrayBuffer, DataView].map(({ name }) => name));

/** What a structured clone drops from an object: its class's name (`null` for none) and properties. */
export type Repair = [target: object, className: string | null, properties: PropertyDescriptorMap];

/** The last keys at each depth that MessagePack could carry. The next object there often has the same. */
const plainKeys: string[][] = [];
const KEYS_KNOWN = 32;
/** msgpackr's quicker way with an object counts its keys in 16 bits. */
const MOST_KEYS = 0xffff;

/** A set of those seen costs more than the whole walk of so few. */
const FEW_OBJECTS = 16;

class Untravellable extends Error {
  path = '';
}

export class Survey {
  /** Whether it is a tree of JSON's types, `undefined`, 64-bit bigints and typed arrays: MessagePack keeps those. */
  packable = true;
  objectCount = 0;
  /** Of the long strings alone. */
  textLength = 0;
  arrayBytes = 0;
  readonly repairs: Repair[] = [];
  private readonly firstSeen = new Array<object>(FEW_OBJECTS);
  private seen: Set<object> | undefined;

  constructor(value: unknown) {
    try {
      this.visit(value, 0);
    } catch (error) {
      if (!(error instanceof Untravellable)) throw error;
      const path = error.path.length > 200 ? `${error.path.slice(0, 200)}…` : error.path;
      throw new TypeError(`data${path} cannot travel between ranks: it is ${error.message}`);
    }
  }

  private visit(value: unknown, depth: number): void {
    if (typeof value === 'number') {
      if (value === 0 && 1 / value < 0) this.packable = false;
    } else if (typeof value === 'string') {
      if (value.length > 200) this.textLength += value.length;
      this.visitText(value);
    } else if (typeof value === 'object') {
      if (value !== null && this.isNew(value)) this.visitObject(value, depth + 1);
    } else if (typeof value === 'bigint') {
      if (BigInt.asIntN(64, value) !== value) this.packable = false;
    } else if (typeof value === 'function') {
      throw new Untravellable(value.name ? `the function ${value.name}` : 'a function');
    } else if (typeof value === 'symbol') {
      throw new Untravellable(`the symbol ${value.toString()}`);
    }
  }

  private visitText(text: string): void {
    // UTF-8 has no lone surrogates, and its decoder drops a leading byte order mark.
    if (this.packable && ((text !== '' && text.charCodeAt(0) === 0xfeff) || !text.isWellFormed()))
      this.packable = false;
  }

  private isNew(value: object): boolean {
    const { firstSeen, objectCount } = this;
    if (objectCount < FEW_OBJECTS) {
      for (let index = 0; index < objectCount; index++)
        if (firstSeen[index] === value) return (this.packable = false);
      firstSeen[objectCount] = value;
    } else if ((this.seen ??= new Set(firstSeen)).add(value).size === objectCount) {
      return (this.packable = false);
    }
    this.objectCount++;
    return true;
  }

  private visitObject(value: object, depth: number): void {
    if (depth > MAX_DEPTH) throw new Untravellable(`nested more than ${MAX_DEPTH} deep`);
    const prototype = Object.getPrototypeOf(value) as object | null;
    if (prototype === Object.prototype) this.visitProperties(value, depth);
    else if (prototype === Array.prototype) this.visitArray(value as unknown[], depth);
    else if (PACKABLE_ARRAYS.has(prototype) && isTypedArray(value)) this.arrayBytes += value.byteLength;
    else this.visitInstance(value, prototype, depth);
  }

  private visitInstance(value: object, prototype: object | null, depth: number): void {
    this.packable = false;
    // By name, so that values from another realm pass too.
    const name = prototype === null ? null : (prototype.constructor?.name ?? '');
    if (name === null || name === 'Array' || (name === 'Object' && !Object.getPrototypeOf(prototype))) {
      if (name === null) this.repairs.push([value, null, {}]);
      this.visitProperties(value, depth);
    } else if (types.isNativeError(value) && ERRORS.has(name)) {
      const keys = Object.getOwnPropertyNames(value).filter((key) => key !== 'toString');
      this.keepProperties(value, keys, name, depth);
    } else if ((name === 'Map' && types.isMap(value)) || (name === 'Set' && types.isSet(value))) {
      this.visitArray([...value.keys()], depth, '.keys()');
      if (name === 'Map') this.visitArray([...value.values()], depth, '.values()');
      this.keepProperties(value, Object.keys(value), name, depth);
    } else if (name === 'Date' || name === 'RegExp') {
      this.keepProperties(value, Object.keys(value), name, depth);
    } else if (!LEAVES.has(name)) {
      throw new Untravellable(`an instance of ${name || 'a class'}; send its fields as a plain object`);
    }
  }

  private visitArray(array: unknown[], depth: number, label = ''): void {
    let index = 0;
    try {
      for (; index < array.length; index++) {
        const item = array[index];
        if (item === undefined && !(index in array)) break;
        this.visit(item, depth);
      }
    } catch (error) {
      throw within(`${label}[${index}]`, error);
    }
    if (index < array.length || hasNamedProperties(array)) {
      this.packable = false;
      this.visitProperties(array, depth);
    }
  }

  private visitKey(key: string, known: string[], index: number): void {
    if (key === '__proto__' || key === 'toJSON' || key === 'constructor' || key === 'hasOwnProperty')
      this.packable = false;
    this.visitText(key);
    if (this.packable && index <= known.length && index < KEYS_KNOWN) known[index] = key;
  }

  private visitProperties(value: object, depth: number): void {
    refuseSymbolKeys(value);
    let key = '';
    let index = 0;
    const known = (plainKeys[depth] ??= []);
    try {
      for (key in value) {
        if (!Object.prototype.hasOwnProperty.call(value, key)) continue;
        if (index >= known.length || key !== known[index]) this.visitKey(key, known, index);
        this.visit((value as Record<string, unknown>)[key], depth);
        index++;
      }
    } catch (error) {
      throw within(`.${key}`, error);
    }
    if (index > MOST_KEYS) this.packable = false;
  }

  /** A structured clone drops what was added to an instance of a built-in class. */
  private keepProperties(value: object, keys: string[], className: string, depth: number): void {
    refuseSymbolKeys(value);
    const properties: PropertyDescriptorMap = {};
    for (const key of keys) {
      const enumerable = Object.prototype.propertyIsEnumerable.call(value, key);
      properties[key] = { value: Reflect.get(value, key), enumerable, writable: true, configurable: true };
    }
    this.visitProperties(Object.fromEntries(keys.map((key) => [key, properties[key].value])), depth);
    if (keys.length > 0 || ERRORS.has(className)) this.repairs.push([value, className, properties]);
  }
}

function refuseSymbolKeys(value: object): void {
  for (const symbol of Object.getOwnPropertySymbols(value)) {
    if (Object.prototype.propertyIsEnumerable.call(value, symbol)) {
      throw new Untravellable(`an object with the key ${symbol.toString()}`);
    }
  }
}

function within(step: string, error: unknown): unknown {
  if (error instanceof Untravellable) error.path = step + error.path;
  return error;
}
