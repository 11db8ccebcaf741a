// Starts a large reduction whose arguments are plain, without the general path's layers.
import type { TypedArray } from '../../system/typed-array.ts';
import type { Collective } from '../collectives/call.ts';
import { partFor } from '../collectives/one-round.ts';
import { hears } from '../collectives/plan.ts';
import { isLongEnough, reduceSlices } from '../collectives/slices.ts';
import { isLogical, OPERATORS } from '../reduction/operators.ts';
import type { Reach, Terms } from '../reduction/terms.ts';
import { filled, fits, mayOverlap } from '../values/into.ts';
import { ELEMENT_BYTES, newArray } from '../values/parcel.ts';

/** `undefined` if the general path must do the call. */
export function reduceInSlices(
  call: Collective,
  { code, type, elementType, shape }: Terms,
  input: TypedArray,
  into: TypedArray | undefined,
  reach: Reach,
): Promise<unknown> | undefined {
  const { group, root } = call;
  const { rank, everyone } = group;
  const { length } = input;
  // A Buffer, and a logical scan's first term, need converting.
  if (type !== elementType || isLogical(OPERATORS[code])) return undefined;
  if (!isLongEnough(everyone, length * ELEMENT_BYTES[type], reach)) return undefined;
  const plan = { code, type, reach, root, input, output: undefined as TypedArray | undefined };
  if (hears(plan, rank, rank)) {
    const { count } = partFor(everyone, reach, rank, length);
    const isInPlace = into === input && reach !== 'share';
    if (into !== undefined && !isInPlace && (!fits(into, 0, type, count) || mayOverlap(input, into)))
      return undefined;
    plan.output = into === undefined ? newArray(type, count) : filled(into, count);
  }
  call.shape |= shape;
  call.length = length;
  call.begin();
  return group.run(call, reduceSlices(call, everyone, plan));
}
