import type { TypedArray } from '../../system/typed-array.ts';

/** What the sort needs of a communicator. */
export interface Ranks {
  readonly rank: number;
  readonly size: number;
  allreduce(data: Float64Array, op: 'sum'): Promise<Float64Array>;
  allgather<T>(data: T): Promise<T[]>;
  exchange<T extends TypedArray>(parts: T[], options: { into: T }): Promise<T>;
  exchange<T>(parts: T[]): Promise<T[]>;
  abort(code: number, reason: string): unknown;
}
