import type { TypedArray } from '../../system/typed-array.ts';

/** The options of the collectives, before they are checked. */
export interface Options {
  readonly root?: number;
  readonly into?: TypedArray;
}
