// Interval arithmetic on JavaScript numbers. Rounding is monotonic, so bounds computed in f64 are safe.
import type { Element } from '../elements.ts';
import type { Value } from './ir.ts';

/** A set of numbers: those from `min` to `max`, and perhaps NaN and −0. */
export interface Range {
  readonly min: number;
  readonly max: number;
  /** No member has a fraction. */
  readonly whole: boolean;
  readonly nan: boolean;
  readonly minusZero: boolean;
  /** Every member is exactly a 32-bit float. */
  readonly single: boolean;
  /** The value is a truth value. */
  readonly boolean: boolean;
}

export const I32_MIN = -(2 ** 31);
export const I32_MAX = 2 ** 31 - 1;
export const U32_MAX = 2 ** 32 - 1;

export function range(
  min: number,
  max: number,
  whole: boolean,
  nan = false,
  minusZero = false,
  single = false,
  boolean = false,
): Range {
  // A bound is NaN where infinities cancel.
  min = Number.isNaN(min) ? -Infinity : min + 0;
  max = Number.isNaN(max) ? Infinity : max + 0;
  single ||= whole && min >= -(2 ** 24) && max <= 2 ** 24;
  return { min, max, whole, nan, minusZero: minusZero && min <= 0 && max >= 0, single, boolean };
}

export const ANY_NUMBER = range(-Infinity, Infinity, false, true, true);
export const ANY_SINGLE = range(-Infinity, Infinity, false, true, true, true);
const ANY_I32 = range(I32_MIN, I32_MAX, true);
const ANY_U32 = range(0, U32_MAX, true);
export const ANY_BOOLEAN = range(0, 1, true, false, false, true, true);

export function exactly(number: number, boolean = false): Range {
  if (Number.isNaN(number)) return range(0, 0, true, true);
  const whole = Math.floor(number) === number;
  return range(number, number, whole, false, Object.is(number, -0), Math.fround(number) === number, boolean);
}

export function rangeOfElement({ type, min, max }: Element): Range {
  return type === 'f32' ? ANY_SINGLE : type === 'f64' ? ANY_NUMBER : range(min, max, true);
}

export function withBounds(r: Range, min: number, max: number, nan = r.nan): Range {
  return range(min, max, r.whole, nan, r.minusZero, r.single, r.boolean);
}

export function join(a: Range, b: Range): Range {
  return range(
    Math.min(a.min, b.min),
    Math.max(a.max, b.max),
    a.whole && b.whole,
    a.nan || b.nan,
    a.minusZero || b.minusZero,
    a.single && b.single,
    a.boolean && b.boolean,
  );
}

/** Whether every member of `inner` is one of `outer`. */
export function includes(outer: Range, inner: Range): boolean {
  return (
    outer.min <= inner.min &&
    outer.max >= inner.max &&
    (!outer.whole || inner.whole) &&
    (outer.nan || !inner.nan) &&
    (outer.minusZero || !inner.minusZero) &&
    (!outer.single || inner.single) &&
    (!outer.boolean || inner.boolean)
  );
}

/** Whether all members are whole numbers within the bounds, taking −0 as 0. */
export function wholeWithin(r: Range, min: number, max: number): boolean {
  return r.whole && !r.nan && r.min >= min && r.max <= max;
}

export function isConstant(r: Range): boolean {
  return r.min === r.max && !r.nan && !r.minusZero;
}

/** The truth value that all members share, if they do. */
export function truthOf(r: Range): boolean | undefined {
  if (r.min === 0 && r.max === 0) return false;
  return !r.nan && !hasZero(r) ? true : undefined;
}

function hasZero(r: Range): boolean {
  return r.min <= 0 && r.max >= 0;
}

function hasInfinity(r: Range): boolean {
  return r.min === -Infinity || r.max === Infinity;
}

function maybeNegative(r: Range): boolean {
  return r.min < 0 || r.minusZero;
}

function magnitude(r: Range): number {
  return Math.max(-r.min, r.max);
}

function truth(certain: boolean, impossible: boolean): Range {
  return certain ? exactly(1, true) : impossible ? exactly(0, true) : ANY_BOOLEAN;
}

function toInt32(r: Range): Range {
  if (r.min < I32_MIN || r.max > I32_MAX) return ANY_I32;
  const truncated = range(Math.trunc(r.min), Math.trunc(r.max), true);
  return r.nan ? join(truncated, exactly(0)) : truncated;
}

function toUint32(r: Range): Range {
  if (r.min < 0 || r.max > U32_MAX) return ANY_U32;
  return range(r.nan ? 0 : Math.trunc(r.min), Math.trunc(r.max), true);
}

function toSingle(r: Range): Range {
  const minusZero = r.minusZero || (r.min < 0 && !r.whole);
  return range(Math.fround(r.min), Math.fround(r.max), r.whole, r.nan, minusZero, true);
}

export function add(a: Range, b: Range): Range {
  const cancels = (a.max === Infinity && b.min === -Infinity) || (a.min === -Infinity && b.max === Infinity);
  const nan = a.nan || b.nan || cancels;
  return range(a.min + b.min, a.max + b.max, a.whole && b.whole, nan, a.minusZero && b.minusZero);
}

export function negate(a: Range): Range {
  return range(-a.max, -a.min, a.whole, a.nan, true, a.single);
}

function multiply(a: Range, b: Range, square: boolean): Range {
  const corners = [a.min * b.min || 0, a.min * b.max || 0, a.max * b.min || 0, a.max * b.max || 0];
  const whole = a.whole && b.whole;
  if (square)
    return range(hasZero(a) ? 0 : Math.min(corners[0], corners[3]), Math.max(...corners), whole, a.nan);
  const nan = a.nan || b.nan || (hasZero(a) && hasInfinity(b)) || (hasZero(b) && hasInfinity(a));
  const signedZero = whole ? (hasZero(a) && b.min < 0) || (hasZero(b) && a.min < 0) : a.min < 0 || b.min < 0;
  return range(
    Math.min(...corners),
    Math.max(...corners),
    whole,
    nan,
    a.minusZero || b.minusZero || signedZero,
  );
}

function divide(a: Range, b: Range): Range {
  const signed = maybeNegative(a) || maybeNegative(b);
  if (hasZero(b) || (hasInfinity(a) && hasInfinity(b))) {
    return signed ? ANY_NUMBER : range(0, Infinity, false, true);
  }
  const corners = [a.min / b.min, a.min / b.max, a.max / b.min, a.max / b.max];
  const whole = isConstant(a) && isConstant(b) && Number.isInteger(corners[0]);
  return range(Math.min(...corners), Math.max(...corners), whole, a.nan || b.nan, signed);
}

function remainder(a: Range, b: Range): Range {
  const whole = a.whole && b.whole;
  const limit = Math.max(0, magnitude(b) - (whole ? 1 : 0));
  const nan = a.nan || b.nan || hasZero(b) || hasInfinity(a);
  const min = Math.max(-limit, Math.min(a.min, 0));
  return range(min, Math.min(limit, Math.max(a.max, 0)), whole, nan, maybeNegative(a), a.single && b.single);
}

function extreme(pick: (a: number, b: number) => number, a: Range, b: Range): Range {
  const both = join(a, b);
  return range(pick(a.min, b.min), pick(a.max, b.max), both.whole, both.nan, both.minusZero, both.single);
}

function rounded(round: (x: number) => number, a: Range): Range {
  const minusZero = a.minusZero || (round !== Math.floor && !a.whole && a.min < 0);
  return range(round(a.min), round(a.max), true, a.nan, minusZero, a.single);
}

/** How many binary digits a whole number has. `Math.log2` would round just above a large power of two. */
export function bitLength(number: number): number {
  return number < 1 ? 0 : number.toString(2).length;
}

/** The least number of the form 2ⁿ − 1 that covers the magnitudes of both. */
function bitSpan(a: Range, b: Range): number {
  return 2 ** (32 - Math.clz32(Math.max(a.max, b.max, ~a.min, ~b.min))) - 1;
}

function bitwise(op: string, a: Range, b: Range): Range {
  if (op === 'and' && (a.min >= 0 || b.min >= 0)) {
    return range(0, Math.min(a.min >= 0 ? a.max : I32_MAX, b.min >= 0 ? b.max : I32_MAX), true);
  }
  const span = bitSpan(a, b);
  if (a.min < 0 || b.min < 0) return range(-span - 1, span, true);
  return range(op === 'or' ? Math.max(a.min, b.min) : 0, span, true);
}

function shift(op: string, a: Range, by: Range): Range {
  const count = wholeWithin(by, 0, 31) ? by : range(0, 31, true);
  const [least, most] = [2 ** count.min, 2 ** count.max];
  if (op === 'shl') return toInt32(multiply(toInt32(a), range(least, most, true), false));
  const { min, max } = op === 'shr' ? toInt32(a) : toUint32(a);
  return range(Math.floor(min / (min < 0 ? least : most)), Math.floor(max / (max < 0 ? most : least)), true);
}

function logical(op: string, a: boolean | undefined, b: boolean | undefined): Range {
  if (op === 'and') return truth(a === true && b === true, a === false || b === false);
  if (op === 'or') return truth(a === true || b === true, a === false && b === false);
  return ANY_BOOLEAN;
}

export function convertedRange(type: Value['type'], a: Range): Range {
  if (type === 'bool') return truth(truthOf(a) === true, truthOf(a) === false);
  if (type === 'f64') return a.boolean ? range(a.min, a.max, true) : a;
  return type === 'f32' ? toSingle(a) : type === 'i32' ? toInt32(a) : toUint32(a);
}

/** The range of a pure value as the front end makes it, from those of its operands. */
export function rangeOfOperation(value: Value, operands: Range[]): Range {
  const exact = exactRange(value, operands);
  return value.type === 'f32' ? toSingle(exact) : exact;
}

function exactRange({ op, type, args }: Value, [a, b, c]: Range[]): Range {
  switch (op) {
    case 'add':
      return add(a, b);
    case 'sub':
      return add(a, negate(b));
    case 'mul':
      return multiply(a, b, args[0] === args[1]);
    case 'div':
      return divide(a, b);
    case 'rem':
      return remainder(a, b);
    case 'neg':
      return negate(a);
    case 'abs':
      return range(Math.max(0, a.min, -a.max), magnitude(a), a.whole, a.nan, false, a.single);
    case 'min':
      return extreme(Math.min, a, b);
    case 'max':
      return extreme(Math.max, a, b);
    case 'sqrt':
      return range(
        Math.sqrt(Math.max(0, a.min)),
        Math.sqrt(Math.max(0, a.max)),
        false,
        a.nan || a.min < 0,
        a.minusZero,
      );
    case 'floor':
    case 'ceil':
    case 'trunc':
      return rounded(Math[op], a);
    case 'and':
    case 'or':
    case 'xor':
      return type === 'bool' ? logical(op, truthOf(a), truthOf(b)) : bitwise(op, toInt32(a), toInt32(b));
    case 'not':
      if (type === 'bool') return truth(truthOf(a) === false, truthOf(a) === true);
      return range(~toInt32(a).max, ~toInt32(a).min, true);
    case 'shl':
    case 'shr':
    case 'ushr':
      return shift(op, a, b);
    case 'clz':
      return range(0, 32, true);
    case 'imul':
      return toInt32(multiply(toInt32(a), toInt32(b), false));
    case 'eq':
    case 'ne': {
      const same = !a.nan && !b.nan && a.min === b.max && a.max === b.min;
      const apart = a.max < b.min || b.max < a.min;
      return op === 'eq' ? truth(same, apart) : truth(apart, same);
    }
    case 'lt':
      return truth(!a.nan && !b.nan && a.max < b.min, a.min >= b.max);
    case 'le':
      return truth(!a.nan && !b.nan && a.max <= b.min, a.min > b.max);
    case 'select':
      return truthOf(a) === undefined ? join(b, c) : truthOf(a) ? b : c;
    case 'convert':
      return convertedRange(type, a);
    default:
      return ANY_NUMBER;
  }
}
