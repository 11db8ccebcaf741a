import type { TypedArray } from '../../system/typed-array.ts';
import type { Extent } from '../reduction/fold.ts';

/** Which places get a slice's result: all, all after the first, the slice's own, or the one named. */
export type Audience = 'all' | 'later' | 'owner' | number;

/** What a sliced reduction is to do. */
export interface Plan {
  readonly extent: Extent;
  readonly audience: Audience;
  /** This rank's result: only its own slice for 'owner', and none if it is not in the audience. */
  readonly output: TypedArray | undefined;
}

export function hears(audience: Audience, place: number, slice: number): boolean {
  if (audience === 'all') return true;
  return audience === 'later' ? place > 0 : place === (audience === 'owner' ? slice : audience);
}
