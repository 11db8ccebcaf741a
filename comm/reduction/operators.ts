// The named operators, on single values and on elements.
import { specialise } from '../../system/specialise.ts';
import type { TypedArray } from '../../system/typed-array.ts';
import { STORAGE } from '../values/parcel.ts';
import { show } from '../values/show.ts';

export const OPERATORS = [
  'sum',
  'product',
  'min',
  'max',
  'and',
  'or',
  'xor',
  'all',
  'any',
  'minloc',
  'maxloc',
] as const;

export type NamedOperator = (typeof OPERATORS)[number];
export type ElementOperator = Exclude<NamedOperator, 'minloc' | 'maxloc'>;
export type Operator<T> = NamedOperator | ((a: T, b: T) => T);

/** What `minloc` and `maxloc` reduce. */
export interface Located {
  value: number | bigint;
  index: number;
}

export type Combine<T = unknown> = (a: T, b: T) => T;

/** The code of an operator that is a function. */
export const FUNCTION = OPERATORS.length;

const codes = new Map<unknown, number>(OPERATORS.map((name, code) => [name, code]));

/** -1 for anything but a named operator. */
export function namedCode(op: unknown): number {
  return op === 'sum' ? 0 : (codes.get(op) ?? -1);
}

export function operatorCode(op: unknown): number {
  const code = typeof op === 'function' ? FUNCTION : namedCode(op);
  if (code >= 0) return code;
  throw new TypeError(`\`op\` must be a function or one of ${OPERATORS.join(', ')}, not ${show(op)}`);
}

export function isLogical(op: unknown): boolean {
  return op === 'all' || op === 'any';
}

function isBitwise(op: unknown): boolean {
  return op === 'and' || op === 'or' || op === 'xor';
}

type Table<T> = Partial<Record<NamedOperator, Combine<T>>>;

const ON_BIGINTS: Table<bigint> = {
  sum: (a, b) => a + b,
  product: (a, b) => a * b,
  min: (a, b) => (b < a ? b : a),
  max: (a, b) => (b > a ? b : a),
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  all: (a, b) => (a && b ? 1n : 0n),
  any: (a, b) => (a || b ? 1n : 0n),
};

const ON_FLOATS: Table<number> = {
  sum: (a, b) => a + b,
  product: (a, b) => a * b,
  min: Math.min,
  max: Math.max,
  all: (a, b) => (a && b ? 1 : 0),
  any: (a, b) => (a || b ? 1 : 0),
};

const ON_INTEGERS: Table<number> = {
  ...ON_FLOATS,
  product: Math.imul,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
};

/** JavaScript's bitwise operators would wrap a number to 32 bits. */
function unwrapped(combine: Combine<bigint>): Combine<number> {
  return (a, b) => Number(combine(BigInt(a), BigInt(b)));
}

const ON_NUMBERS: Table<number> = {
  ...ON_FLOATS,
  and: unwrapped(ON_BIGINTS.and!),
  or: unwrapped(ON_BIGINTS.or!),
  xor: unwrapped(ON_BIGINTS.xor!),
};

const both: Combine<boolean> = (a, b) => a && b;
const either: Combine<boolean> = (a, b) => a || b;
const ON_BOOLEANS: Table<boolean> = { all: both, and: both, any: either, or: either, xor: (a, b) => a !== b };

/** NaN wins, as in `Math.min`; a tie goes to the lower index. */
function locating(beats: (a: Located['value'], b: Located['value']) => boolean): Combine<Located> {
  const wins = (a: Located, b: Located): boolean =>
    beats(a.value, b.value) || (Number.isNaN(a.value) && !Number.isNaN(b.value));
  return (a, b) => (wins(b, a) || (!wins(a, b) && b.index < a.index) ? b : a);
}

const ON_LOCATED: Table<Located> = { minloc: locating((a, b) => a < b), maxloc: locating((a, b) => a > b) };

function isLocated(value: unknown): boolean {
  const { value: key, index } = Object(value) as Partial<Located>;
  return (typeof key === 'number' || typeof key === 'bigint') && typeof index === 'number';
}

function tableFor(value: unknown): Table<unknown> | undefined {
  if (typeof value === 'number') return ON_NUMBERS as Table<unknown>;
  if (typeof value === 'bigint') return ON_BIGINTS as Table<unknown>;
  if (typeof value === 'boolean') return ON_BOOLEANS as Table<unknown>;
  return isLocated(value) ? (ON_LOCATED as Table<unknown>) : undefined;
}

/** The operator on values like this one, which is not a typed array. Throws if there is none. */
export function valueOperator(op: NamedOperator, value: unknown): Combine {
  const combine = tableFor(value)?.[op];
  if (combine && !(typeof value === 'number' && isBitwise(op) && !Number.isSafeInteger(value))) {
    return combine;
  }
  throw new TypeError(`'${op}' cannot reduce ${show(value)}: it takes ${operandsOf(op)}`);
}

function operandsOf(op: NamedOperator): string {
  if (op in ON_LOCATED) return '{ value, index }';
  return `${isBitwise(op) ? 'whole numbers, bigints or integer' : 'numbers, bigints or'} typed arrays`;
}

function elementTable(type: number): Table<bigint> | Table<number> {
  const { name } = STORAGE[type];
  return name.startsWith('Big') ? ON_BIGINTS : name.startsWith('Float') ? ON_FLOATS : ON_INTEGERS;
}

export function hasElementLoop(code: number, type: number): boolean {
  return OPERATORS[code] in elementTable(type);
}

/** The operator on the elements of that type of array, exact once its result is stored. */
export function elementOperator(op: NamedOperator, type: number): Combine {
  const combine = elementTable(type)[op];
  if (combine) return combine as Combine;
  throw new TypeError(`'${op}' cannot reduce a ${STORAGE[type].name}: it takes ${operandsOf(op)}`);
}

/** `out[i] = a[i] op b[i]`, for `count` elements from the given index of each array. */
export type ElementLoop = (
  out: TypedArray,
  outAt: number,
  a: TypedArray,
  aAt: number,
  b: TypedArray,
  bAt: number,
  count: number,
) => void;

const loops: (ElementLoop | undefined)[][] = OPERATORS.map(() => STORAGE.map(() => undefined));

/** A JavaScript loop, for arrays too small to be worth a kernel, and for BigInts. */
export function elementLoop(code: number, type: number): ElementLoop {
  return (loops[code][type] ??= specialise(
    pairLoop,
    elementOperator(OPERATORS[code], type),
    `${code} ${type}`,
  ));
}

function pairLoop(combine: Combine): ElementLoop {
  return (out, outAt, a, aAt, b, bAt, count) => {
    for (let i = 0; i < count; i++) {
      out[(outAt + i) | 0] = combine(a[(aAt + i) | 0], b[(bAt + i) | 0]) as number;
    }
  };
}
