// A parcel is a value ready to travel: a typed array, and a code that says what the array stands for.
import { bulkArray, uninitialised } from '../../system/bulk.ts';
import { ARRAY_TYPES, INLINE_BYTES, type ArrayType, type TypedArray } from '../../system/typed-array.ts';
import { encode, readCloned, readPacked } from './codec.ts';
import { listOf, numbersOf } from './lists.ts';
import { encodingOf, textOf, unitsOf } from './text.ts';

export interface Parcel {
  readonly type: number;
  readonly array: TypedArray;
}

/** The codes below BUFFER are places in ARRAY_TYPES. */
export const BYTES = ARRAY_TYPES.indexOf(Uint8Array);
export const FLOAT64 = ARRAY_TYPES.indexOf(Float64Array);
const BUFFER = ARRAY_TYPES.length;
export const NUMBER = BUFFER + 1;
const PACKED = BUFFER + 2;
const CLONED = BUFFER + 3;
/** Numbers that a collective's ranks tell each other, never a user's value. */
export const NOTICE = BUFFER + 4;
const NUMBERS = BUFFER + 5;
const NARROW_TEXT = BUFFER + 6;
const WIDE_TEXT = BUFFER + 7;

/** The class of a parcel's array, by its code. */
export const STORAGE: readonly ArrayType[] = [
  ...ARRAY_TYPES,
  Uint8Array,
  Float64Array,
  Uint8Array,
  Uint8Array,
  Float64Array,
  Float64Array,
  Uint8Array,
  Uint8Array,
];
export const ELEMENT_BYTES = STORAGE.map((Type) => Type.BYTES_PER_ELEMENT);

export const NOTHING: Parcel = { type: BYTES, array: new Uint8Array(0) };

const codes = new Map<unknown, number>([...ARRAY_TYPES, Buffer].map((Type, code) => [Type, code]));
let lastType: unknown = Float64Array;
let lastCode = FLOAT64;

/** The code of a typed array, or -1 for any other value, a subclass's instance included. */
export function arrayCode(value: unknown): number {
  if (!ArrayBuffer.isView(value)) return -1;
  const Type = value.constructor;
  if (Type !== lastType) {
    lastType = Type;
    lastCode = codeOfClass(Type);
  }
  return lastCode;
}

function codeOfClass(Type: { name: string }): number {
  // An array from another realm, as under a test runner, has a class of the same name.
  return codes.get(Type) ?? ARRAY_TYPES.findIndex(({ name }) => name === Type.name);
}

/** The same code for arrays that differ only in being a Buffer. */
export function elementCode(type: number): number {
  return type === BUFFER ? BYTES : type;
}

export function holdsArray(type: number): boolean {
  return type <= BUFFER;
}

export function pack(value: unknown): Parcel {
  if (typeof value === 'number') {
    const array = new Float64Array(1);
    array[0] = value;
    return { type: NUMBER, array };
  }
  const type = arrayCode(value);
  if (type >= 0) return { type, array: value as TypedArray };
  const numbers = numbersOf(value);
  if (numbers !== undefined) return { type: NUMBERS, array: numbers };
  const encoding = encodingOf(value);
  if (encoding !== undefined)
    return {
      type: encoding === 'latin1' ? NARROW_TEXT : WIDE_TEXT,
      array: unitsOf(value as string, encoding),
    };
  const { bytes, cloned } = encode(value);
  return { type: cloned ? CLONED : PACKED, array: bytes };
}

/** The value in a parcel. A typed array is not copied. */
export function unpack({ type, array }: Parcel): unknown {
  if (type < BUFFER) return array;
  if (type === BUFFER) return Buffer.from(array.buffer, array.byteOffset, array.byteLength);
  return decode(type, array, 0, array.length);
}

/** The value, other than a typed array, in a range of a parcel's elements. */
export function decode(type: number, array: TypedArray, start: number, end: number): unknown {
  if (type === NUMBER) return array[start];
  if (type === PACKED) return readPacked(array as Uint8Array, start, end);
  if (type === NUMBERS) return listOf(array as Float64Array, start, end);
  if (type === CLONED) return readCloned((array as Uint8Array).subarray(start, end));
  return textOf(array as Uint8Array, start, end, type === NARROW_TEXT ? 'latin1' : 'utf16le');
}

/** `undefined` for a value that cannot travel. */
export function tryPack(value: unknown): Parcel | undefined {
  try {
    return pack(value);
  } catch {
    return undefined;
  }
}

/** The value in a parcel, sharing nothing with it. */
export function unpackCopy(parcel: Parcel): unknown {
  const { type, array } = parcel;
  return unpack(holdsArray(type) ? { type, array: copyOf(type, array) } : parcel);
}

/** An array with a buffer of its own, which the caller must fill. */
export function newArray(type: number, length: number): TypedArray {
  const byteLength = length * ELEMENT_BYTES[type];
  if (byteLength < 4096 || byteLength >= 2 ** 25) return bulkArray(STORAGE[type], length);
  return new STORAGE[type](uninitialised(byteLength));
}

export function copyOf(type: number, array: TypedArray): TypedArray {
  const copy = newArray(type, array.length);
  copyInto(copy, array, 0);
  return copy;
}

/** A copy that no user will see, so it may share Node's buffer pool: ten times quicker when small. */
export function privateCopy(type: number, array: TypedArray): TypedArray {
  const { length, byteLength } = array;
  if (byteLength <= INLINE_BYTES || byteLength >= 4096) return copyOf(type, array);
  const { buffer, byteOffset } = Buffer.allocUnsafe(byteLength);
  const copy = new STORAGE[type](buffer, byteOffset, length);
  copyInto(copy, array, 0);
  return copy;
}

/** `set`, for two arrays known to be of one type. */
export function copyInto(target: TypedArray, source: TypedArray, at: number): void {
  (target as Uint8Array).set(source as Uint8Array, at);
}

export function describe(type: number, length: number): string {
  if (holdsArray(type)) return `${type === BUFFER ? 'Buffer' : STORAGE[type].name}(${length})`;
  return type === NUMBER ? 'a number' : 'a plain value';
}
