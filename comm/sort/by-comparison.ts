// Sorts any values: each rank sorts its own, sends every other rank its range, and merges what it gets.
import type { Communicator } from '../communicator.ts';
import { findCuts } from './cuts.ts';

export type Compare<T> = (a: T, b: T) => number;

/** `offsets` holds the position of each rank's first element among all, and then their total. */
export async function sortByComparison<T>(
  comm: Communicator,
  offsets: number[],
  elements: T[],
  compare: Compare<T>,
): Promise<T[]> {
  sortLocally(elements, compare);
  const searches = offsets.slice(1, -1).map((target) => ({
    target,
    start: 0,
    end: elements.length,
    globalStart: 0,
    globalEnd: offsets[comm.size],
  }));
  // As in Array.prototype.sort, `compare` never sees undefined, which comes last.
  const compareAny: Compare<T> = (a, b) =>
    a === undefined || b === undefined ? Number(a === undefined) - Number(b === undefined) : compare(a, b);
  const cuts = await findCuts(comm, searches, elements.length, (index) => elements[index], compareAny);
  // The engine's sort is a merge sort that finds sorted runs by itself.
  return sortLocally(await exchangeRanges(comm, elements, cuts), compare);
}

function sortLocally<T>(elements: T[], compare: Compare<T>): T[] {
  // The engine's own order is that of strings, and it needs no calls.
  const strings = compare === naturalOrder && elements.every((element) => typeof element === 'string');
  return elements.sort(strings ? undefined : compare);
}

/** Sends each rank the elements from its cut to the next, and joins what arrives in rank order. */
export async function exchangeRanges<T>(comm: Communicator, elements: T[], cuts: number[]): Promise<T[]> {
  const parts = await comm.exchange(cuts.slice(1).map((end, rank) => elements.slice(cuts[rank], end)));
  return ([] as T[]).concat(...parts);
}

/** The order of a plain array that comes with no `compare`. */
export function naturalOrder(a: unknown, b: unknown): number {
  const comparable =
    (typeof a === typeof b && (typeof a === 'string' || typeof a === 'bigint')) ||
    (a instanceof Date && b instanceof Date);
  if (comparable) return (a as string) < (b as string) ? -1 : Number((a as string) > (b as string));
  throw new TypeError(
    `sort: only all numbers, all bigints, all strings or all Dates have an order without a compare function; found ${typeof a} and ${typeof b}`,
  );
}
