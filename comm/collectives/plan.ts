import type { TypedArray } from '../../system/typed-array.ts';
import type { Reach } from '../reduction/terms.ts';

/** What a sliced reduction is to do. */
export interface Plan {
  /** The operator's code, and the parcel code of the elements. */
  readonly code: number;
  readonly type: number;
  readonly reach: Reach;
  /** The place that gets the result, if only one does. */
  readonly root: number;
  readonly input: TypedArray;
  /** This rank's result, if it gets one. It is the very same elements as `input`, or apart from them. */
  readonly output: TypedArray | undefined;
}

/** Whether a place gets a result for that slice. */
export function hears({ reach, root }: Plan, place: number, slice: number): boolean {
  if (reach === 'all' || reach === 'inclusive') return true;
  return reach === 'exclusive' ? place > 0 : place === (reach === 'share' ? slice : root);
}
