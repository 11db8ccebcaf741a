// What a kernel benchmark is made of, on any device and in plain JavaScript.
import type { Item, LaunchRange, LocalArray, NumberArray } from 'tsmpi';

export type Reals = Float32Array | Float64Array;
export type RealType = Float32ArrayConstructor | Float64ArrayConstructor;
export type Argument = number | NumberArray | LocalArray;

export interface Workload {
  readonly range: LaunchRange;
  readonly fn: (item: Item, ...args: never[]) => number | void;
  readonly uses?: () => unknown[];
  readonly args: Argument[];
  /** The place among `args` of the array that holds the result. Without it, what `fn` returns is summed. */
  readonly output?: number;
  /** The sequential algorithm, for a kernel with work-groups. Any other runs as a loop around its own body. */
  readonly plain?: (...args: never[]) => void;
}

/** `scale` multiplies the number of work-items, roughly. */
export type Maker = (Real: RealType, scale: number) => Workload;

/** Checks the arguments against the function's parameters. */
export function workload<Args extends Argument[]>(
  range: LaunchRange,
  args: { [At in keyof Args]: Args[At] | LocalArray },
  fn: (item: Item, ...args: Args) => number | void,
  rest: Pick<Workload, 'uses' | 'output'> & { plain?: (...args: Args) => void } = {},
): Workload {
  return { range, args, fn, ...rest } as unknown as Workload;
}

/** The side of a square that has `scale` times the area. */
export function side(length: number, scale: number): number {
  return Math.round(length * Math.sqrt(scale));
}

/** Fills an array with the same scattered numbers on every run, from `least` up to `most`. */
export function scattered<T extends NumberArray>(array: T, least: number, most: number, seed = 1): T {
  let state = Math.imul(seed, 0x9e3779b9);
  for (let at = 0; at < array.length; at++) {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    array[at] = least + ((most - least) * (state >>> 8)) / 2 ** 24;
  }
  return array;
}

/** A sum of magnitudes in which the place of each element counts. */
export function digest(array: ArrayLike<number>): number {
  let sum = 0;
  for (let at = 0; at < array.length; at++) sum += Math.abs(array[at]) * (1 + (at % 7));
  return sum;
}
