// Reductions over elements of which each rank holds some, in rank order.
import { specialise } from '../../system/specialise.ts';
import { typeOf, type TypedArray } from '../../system/typed-array.ts';
import type { Communicator } from '../communicator.ts';
import {
  elementOperator,
  isLogical,
  operatorCode,
  valueOperator,
  type Combine,
  type NamedOperator,
  type Operator,
} from '../reduction/operators.ts';
import { arrayCode, newArray } from '../values/parcel.ts';

/** Throws if the operator does not suit that type of element. */
export function describeOperator(op: unknown, type: number, mayLocate: boolean): string {
  operatorCode(op);
  if (typeof op === 'function') return 'a function';
  if (!mayLocate || !isLocating(op)) elementOperator(op as NamedOperator, type);
  return `'${op as NamedOperator}'`;
}

function isLocating(op: unknown): op is 'minloc' | 'maxloc' {
  return op === 'minloc' || op === 'maxloc';
}

/** Skips the ranks that have no elements, which give `null`. */
function skippingEmpty(combine: Combine): Combine {
  return (a, b) => (a === null ? b : b === null ? a : combine(a, b));
}

function foldLoop(combine: Combine): (elements: TypedArray, first: unknown) => unknown {
  return (elements, first) => {
    let result = first;
    for (let i = 1; i < elements.length; i++) result = combine(result, elements[i]);
    return result;
  };
}

/** For operators that take their terms in any order: four chains hide the latency of each step. */
function unorderedFoldLoop(combine: Combine): (elements: TypedArray) => unknown {
  return (elements) => {
    const { length } = elements;
    let [a, b, c, d]: unknown[] = [elements[0], elements[1], elements[2], elements[3]];
    let i = 4;
    for (; i + 4 <= length; i += 4) {
      a = combine(a, elements[i]);
      b = combine(b, elements[i + 1]);
      c = combine(c, elements[i + 2]);
      d = combine(d, elements[i + 3]);
    }
    for (; i < length; i++) a = combine(a, elements[i]);
    return combine(combine(a, b), combine(c, d));
  };
}

function prefixLoop(combine: Combine): (out: unknown[], elements: TypedArray) => void {
  return (out, elements) => {
    const { length } = elements;
    // A double that is stored stays the same, so the next step need not wait to read it back.
    if (out instanceof Float64Array)
      for (let i = 1, last = out[0]; i < length; i++) out[i] = last = +(combine(last, elements[i]) as number);
    else for (let i = 1; i < length; i++) out[i] = combine(out[i - 1], elements[i]);
  };
}

/** A user's function gets the loop as it is: a copy for each one would never be let go. */
function loopFor<L>(create: (combine: Combine) => L, combine: Combine, op: unknown, elements: TypedArray): L {
  return typeof op === 'function'
    ? create(combine)
    : specialise(create, combine, `${op as string} ${typeOf(elements).name}`);
}

const IDENTITIES = {
  sum: 0,
  product: 1,
  min: Infinity,
  max: -Infinity,
  and: -1,
  or: 0,
  xor: 0,
  all: 1,
  any: 0,
};

export async function reduceElements(
  comm: Communicator,
  elements: TypedArray,
  op: Operator<unknown>,
  globalIndex: (index: number) => number,
): Promise<unknown> {
  const zero = new (typeOf(elements))(1)[0];
  const named = isLocating(op) ? (op === 'minloc' ? 'min' : 'max') : op;
  let combine = typeof named === 'function' ? named : valueOperator(named, zero);
  let own: unknown = null;
  if (elements.length >= 64 && typeof op !== 'function') {
    own = loopFor(unorderedFoldLoop, combine, named, elements)(elements);
  } else if (elements.length > 0) {
    const first = isLogical(op) ? combine(elements[0], elements[0]) : elements[0];
    own = loopFor(foldLoop, combine, named, elements)(elements, first);
  }
  if (isLocating(op)) {
    const index = (elements as Float64Array).findIndex(
      (element) => element === own || Object.is(element, own),
    );
    own = index < 0 ? null : { value: elements[index], index: globalIndex(index) };
    combine = valueOperator(op, { value: zero, index: 0 });
  }
  const result = await comm.allreduce<unknown>(own, skippingEmpty(combine));
  if (result !== null) return result;
  const identity = typeof op === 'string' && !isLocating(op) ? IDENTITIES[op] : undefined;
  if (identity === undefined) throw new RangeError('an empty range has no reduction by this operator');
  return typeof zero === 'bigint' && Number.isFinite(identity) ? BigInt(identity) : identity;
}

/** Each prefix is what a store of it gives, and the next is made from that. */
export async function prefixReduce<T extends TypedArray>(
  comm: Communicator,
  elements: T,
  op: Operator<unknown>,
): Promise<T> {
  const type = arrayCode(elements);
  const combine = typeof op === 'function' ? op : elementOperator(op, type);
  const prefixes = newArray(type, elements.length) as unknown as unknown[];
  const loop = loopFor(prefixLoop, combine, op, elements);
  const startFrom = (before: unknown): unknown => {
    if (elements.length === 0) return null;
    prefixes[0] =
      before === null && !isLogical(op) ? elements[0] : combine(before ?? elements[0], elements[0]);
    loop(prefixes, elements);
    return prefixes[elements.length - 1];
  };
  const stored = newArray(type, 1) as unknown as unknown[];
  const storing: Combine = (a, b) => {
    stored[0] = combine(a, b);
    return stored[0];
  };
  const before = await comm.exscan<unknown>(startFrom(null), skippingEmpty(storing));
  if (before !== undefined && before !== null) startFrom(before);
  return prefixes as unknown as T;
}
