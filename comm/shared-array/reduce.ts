// Reductions over elements of which each rank holds some, in rank order.
import { IDENTITIES } from '../../kernels/kernel.ts';
import { specialise } from '../../system/specialise.ts';
import { typeOf, type NumberArray, type TypedArray } from '../../system/typed-array.ts';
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
import { arrayCode, FLOAT64, newArray } from '../values/parcel.ts';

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

/** V8 makes better code for a loop that is called often than for one that it has to enter while it runs. */
const RUN = 4096;

// The loops for numbers convert each with `+`, or V8 would put every partial result in an object of its own.

/** For operators that take their terms in any order: four chains hide the latency of each step. */
function unorderedFoldLoop(combine: Combine<number>): (elements: NumberArray) => number {
  return (elements) => {
    const { length } = elements;
    let a = +elements[0];
    let b = +elements[1];
    let c = +elements[2];
    let d = +elements[3];
    let i = 4;
    for (; i + 4 <= length; i += 4) {
      a = +combine(a, elements[i]);
      b = +combine(b, elements[i + 1]);
      c = +combine(c, elements[i + 2]);
      d = +combine(d, elements[i + 3]);
    }
    for (; i < length; i++) a = +combine(a, elements[i]);
    return combine(combine(a, b), combine(c, d));
  };
}

function prefixLoop(combine: Combine): (out: unknown[], elements: TypedArray) => void {
  return (out, elements) => {
    for (let i = 1; i < elements.length; i++) out[i] = combine(out[i - 1], elements[i]);
  };
}

/** A double that is stored stays the same, so the next step need not wait to read it back. */
function doublePrefixLoop(combine: Combine<number>): (out: Float64Array, elements: Float64Array) => void {
  return (out, elements) => {
    const { length } = elements;
    for (let i = 1, last = +out[0]; i < length; i++) out[i] = last = +combine(last, elements[i]);
  };
}

/** A user's function gets the loop as it is: a copy for each one would never be let go. */
function loopFor<L>(create: (combine: never) => L, combine: Combine, op: unknown, elements: TypedArray): L {
  return typeof op === 'function'
    ? create(combine as never)
    : specialise(create, combine as never, `${op as string} ${typeOf(elements).name}`);
}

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
  if (elements.length >= 4 && typeof op !== 'function' && typeof zero === 'number') {
    const loop = loopFor(unorderedFoldLoop, combine, named, elements);
    for (let start = 0, end; start < elements.length; start = end) {
      end = start + 2 * RUN > elements.length ? elements.length : start + RUN;
      const part = loop(elements.subarray(start, end) as NumberArray);
      own = start === 0 ? part : combine(own, part);
    }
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
  const identity = typeof op === 'string' && !isLocating(op) ? IDENTITIES[op] : undefined;
  if (identity !== undefined && typeof zero === 'number') return comm.allreduce(own ?? identity, op);
  const result = await comm.allreduce<unknown>(own, skippingEmpty(combine));
  if (result !== null) return result;
  if (identity === undefined) throw new RangeError('an empty range has no reduction by this operator');
  return Number.isFinite(identity) ? BigInt(identity) : identity;
}

/** Each prefix is what a store of it gives, and the next is made from that. `out` is apart from `elements`. */
export async function prefixReduce<T extends TypedArray>(
  comm: Communicator,
  elements: T,
  op: Operator<unknown>,
  out = newArray(arrayCode(elements), elements.length),
): Promise<T> {
  const type = arrayCode(elements);
  const combine = typeof op === 'function' ? op : elementOperator(op, type);
  const prefixes = out as unknown as unknown[];
  const isDouble = type === FLOAT64 && typeof op !== 'function';
  const loop = loopFor(
    isDouble ? (doublePrefixLoop as unknown as typeof prefixLoop) : prefixLoop,
    combine,
    op,
    elements,
  );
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
  // The last rank's own total is of use to nobody.
  const isLast = comm.rank > 0 && comm.rank === comm.size - 1;
  const before = await comm.exscan<unknown>(isLast ? null : startFrom(null), skippingEmpty(storing));
  if (isLast || (before !== undefined && before !== null)) startFrom(before);
  return out as T;
}
