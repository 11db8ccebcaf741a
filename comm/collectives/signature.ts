// A collective's signature travels with each of its messages, so that ranks which disagree find out.
import type { Signature } from '../engine/frame.ts';
import { SCALAR_TYPES } from '../reduction/operand.ts';
import { FUNCTION, OPERATORS } from '../reduction/operators.ts';
import { describe } from '../values/parcel.ts';

export const COLLECTIVES = [
  'barrier',
  'broadcast',
  'reduce',
  'allreduce',
  'scan',
  'exscan',
  'reduceScatter',
  'gather',
  'allgather',
  'scatter',
  'exchange',
  'permute',
  'split',
  'splitByHost',
  'dup',
  'cartesian',
  'sort',
  'sortByKey',
  'map',
  'sharedArray',
  'sharedArray.reduce',
  'sharedArray.prefixReduce',
  'sharedArray.sort',
] as const;

export type CollectiveName = (typeof COLLECTIVES)[number];

/** Each call's bits in a shape. They start at 1, since only a point-to-point message has the shape 0. */
export const Shape = Object.fromEntries(COLLECTIVES.map((name, index) => [name, index + 1])) as Readonly<
  Record<CollectiveName, number>
>;

export const NO_ROOT = -1;

export function operandShape(code: number, type: number): number {
  return ((code + 1) << 8) | (type << 16);
}

export function nameOf(shape: number): CollectiveName {
  return COLLECTIVES[(shape & 0xff) - 1];
}

const ONE_WAY = new Set(['broadcast', 'reduce', 'scan', 'exscan', 'gather', 'scatter', 'permute']);

/** Whether a rank may finish the call before some other rank has begun it. */
export function isOneWay({ shape }: Signature): boolean {
  return ONE_WAY.has(nameOf(shape));
}

export function isSame(a: Signature, b: Signature): boolean {
  return a.shape === b.shape && a.root === b.root && a.length === b.length;
}

/** Such as `reduce('sum' of Float64Array(8), root 2)`. */
export function describeSignature({ shape, root, length }: Signature): string {
  const code = ((shape >> 8) & 0xff) - 1;
  const type = shape >> 16;
  const details = [];
  if (code === FUNCTION) {
    details.push('a function');
  } else if (code >= 0) {
    const scalar = Object.entries(SCALAR_TYPES).find(([, scalarType]) => scalarType === type)?.[0];
    const operand =
      scalar === 'object' ? '{ value, index }' : scalar ? `a ${scalar}` : describe(type, length);
    details.push(`'${OPERATORS[code]}' of ${operand}`);
  } else if (nameOf(shape) === 'permute') {
    details.push(describePermutation(length));
  }
  if (root !== NO_ROOT) details.push(`root ${root}`);
  return `${nameOf(shape)}(${details.join(', ')})`;
}

/** A permutation of up to 12 ranks fits in a number as its digits. A longer one gives a negative checksum. */
const DIGITS_UP_TO = 12;

export function permutationCode(perm: ArrayLike<number>): number {
  let code = 0;
  for (let index = 0; index < perm.length; index++) {
    code =
      perm.length <= DIGITS_UP_TO ? code * 16 + perm[index] + 1 : (code * 65599 + perm[index]) % 68719476731;
  }
  return perm.length <= DIGITS_UP_TO ? code : -1 - code;
}

function describePermutation(code: number): string {
  if (code < 0) return `a perm with checksum ${-code}`;
  const perm = Array.from(code.toString(16), (digit) => parseInt(digit, 16) - 1);
  return `perm [${perm.join(', ')}]`;
}
