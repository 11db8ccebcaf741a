// Inputs for the property checks, and the sequential oracle that results are held to.
import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { alloc } from 'tsmpi';
import { tuning } from '../../../../comm/tuning.ts';
import { ARRAY_TYPES, bytesOf } from '../../../../system/typed-array.ts';
import { seeded } from '../../../support/random.ts';

export { ARRAY_TYPES };

export const isBig = (Type) => Type.name.startsWith('Big');
export const isFloat = (Type) => Type.name.startsWith('Float');
export const range = (length, make = (index) => index) => Array.from({ length }, (_, index) => make(index));

const LONGEST_BYTES = 512 * 1024;
/** Beside the tuned ones: V8's inline arrays, zeromq's copies and batches, Node's pool, and one frame. */
const SWITCH_BYTES = [64, 88, 4096, 8192, 65536, ...Object.values(tuning).map(Number)].filter(
  (bytes) => bytes >= 16 && bytes <= LONGEST_BYTES,
);

/** Empty, tiny, odd, or next to a size at which the algorithm changes. */
export function pickLength(random, Type) {
  const kind = random.below(10);
  if (kind < 2) return kind;
  if (kind < 5) return random.below(kind < 4 ? 40 : 700);
  const atSwitch = Math.floor(random.pick(SWITCH_BYTES) / Type.BYTES_PER_ELEMENT);
  return atSwitch + random.pick([-1, 0, 1, random.below(100)]);
}

/** Floats that add and multiply exactly in any grouping, so that a plain loop is the oracle. */
const FLOATS = {
  product: [1, -1, 2, 0.5, 1, -2, 1],
  special: [NaN, -0, 0, Infinity, -Infinity, ...range(60, (index) => index / 4 - 7)],
};

function element(random, Type, op) {
  const number = (value) => (isBig(Type) ? BigInt(value) : value);
  if (op === 'all' || op === 'any') {
    const isTrue = random.below(5) === 0 ? op === 'any' : op === 'all';
    if (isFloat(Type)) return random.pick(isTrue ? [0.25, -3, Infinity] : [0, -0, NaN]);
    return number(isTrue ? random.pick([1, 2, 64, 127]) : 0);
  }
  if (isFloat(Type)) {
    return op === 'sum' ? random.below(2 ** 16) / 8 - 4000 : random.pick(FLOATS[op] ?? FLOATS.special);
  }
  if (Type === Uint8ClampedArray) return random.below(random.pick([4, 256]));
  // Even factors would soon make every product zero.
  const word = () => random.below(2 ** 32) | Number(op === 'product');
  return isBig(Type) ? (BigInt(word()) << 32n) ^ BigInt(word()) : word();
}

/** A prime, so that no misplaced block repeats what belongs there. */
const PERIOD = 1021;
const periods = new Map();

/** An array that any rank can make again from the same `seed`. `op` says which values suit it. */
export function sample(Type, length, seed, op = 'none') {
  const key = `${Type.name} ${op}`;
  if (!periods.has(key)) {
    const random = seeded(7);
    const period = range(PERIOD, () => element(random, Type, op));
    periods.set(key, Type.from([...period, ...period]));
  }
  const start = seeded(seed).below(PERIOD);
  return repeated(periods.get(key).subarray(start, start + Math.min(PERIOD, length)), length);
}

function repeated(period, length) {
  const array = new period.constructor(length);
  array.set(period);
  for (let filled = period.length; filled < length; filled *= 2) array.copyWithin(filled, 0, filled);
  return array;
}

export const COMBINE = {
  sum: (a, b) => a + b,
  product: (a, b) => a * b,
  min: (a, b) => (typeof a === 'bigint' ? (a < b ? a : b) : Math.min(a, b)),
  max: (a, b) => (typeof a === 'bigint' ? (a > b ? a : b) : Math.max(a, b)),
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  all: (a, b) => truth(a && b, a),
  any: (a, b) => truth(a || b, a),
};

function truth(value, like) {
  return typeof like === 'bigint' ? BigInt(Boolean(value)) : Number(Boolean(value));
}

export function operatorsOf(Type) {
  return Object.keys(COMBINE).filter((op) => !isFloat(Type) || !['and', 'or', 'xor'].includes(op));
}

/** The operator on two elements, for a result that is then stored. */
export function elementOperator(Type, op) {
  const isWord = Type === Int32Array || Type === Uint32Array;
  return op === 'product' && isWord ? Math.imul : COMBINE[op];
}

/** The element-wise reduction of the samples with those seeds, in order. One period says it all. */
export function reducedSamples(Type, length, seeds, op) {
  const combine = elementOperator(Type, op);
  const [total, ...others] = seeds.map((seed) => sample(Type, Math.min(length, PERIOD), seed, op));
  if (op === 'all' || op === 'any') others.push(total);
  for (const other of others) for (let i = 0; i < total.length; i++) total[i] = combine(total[i], other[i]);
  return repeated(total, length);
}

export function joined(Type, parts) {
  const whole = new Type(parts.reduce((length, part) => length + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

/** A rank's share by the `block` rule, worked out afresh. */
export function blockOf(length, size, rank) {
  const counts = range(size, (index) => Math.floor(length / size) + (index < length % size ? 1 : 0));
  return { start: counts.slice(0, rank).reduce(COMBINE.sum, 0), count: counts[rank] };
}

export function blockIn(array, size, rank) {
  const { start, count } = blockOf(array.length, size, rank);
  return array.slice(start, start + count);
}

export function shuffled(random, items) {
  const keyed = items.map((item) => [random.next(), item]);
  return keyed.sort((a, b) => a[0] - b[0]).map(([, item]) => item);
}

export function assertSameArray(actual, expected, what) {
  const name = (array) => `${array?.constructor?.name}(${array?.length})`;
  assert.equal(name(actual), name(expected), `${what} is ${name(actual)}, not ${name(expected)}`);
  if (Buffer.compare(bytesOf(actual), bytesOf(expected)) === 0) return;
  const index = expected.findIndex((value, index) => !Object.is(value, actual[index]));
  assert.ok(index < 0, `${what}[${index}] is ${inspect(actual[index])}, not ${inspect(expected[index])}`);
}

export const HOMES = {
  ordinary: (Type, length) => new Type(length),
  alloc,
  shared: (Type, length) => new Type(new SharedArrayBuffer(length * Type.BYTES_PER_ELEMENT)),
};
