// Finds where each rank must cut its sorted keys so that exactly a given number of all keys lie before the
// cuts. Equal keys count in order of rank and then of index, which keeps the sort stable and balanced.
//
// Each round ranks a sample of the keys still in question, with one allgather and one allreduce, and
// keeps those between two neighbouring samples: about log(keys) / log(16) rounds.
import type { Communicator } from '../communicator.ts';
import { GOLDEN_RATIO } from './buckets.ts';

const SAMPLES = 32;

export interface Search {
  /** How many keys of all ranks are to lie before the cut. */
  readonly target: number;
  /** The sorted keys of this rank that are still in question. */
  start: number;
  end: number;
  /** The sums of `start` and of `end` over all ranks. */
  globalStart: number;
  globalEnd: number;
}

interface Pivot<K> {
  search: number;
  rank: number;
  index: number;
  key: K;
}

/** The first index for each rank, and then `length`. There is a search for every rank but the first. */
export async function findCuts<K>(
  comm: Communicator,
  searches: Search[],
  length: number,
  keyAt: (index: number) => K,
  compare: (a: K, b: K) => number,
): Promise<number[]> {
  for (let round = 0; searches.some(isOpen); round++) {
    const offset = ((round * comm.size + comm.rank + 1) * GOLDEN_RATIO) % 1;
    const mine = searches.flatMap((open, search) =>
      sampleIndices(open, offset).map((index) => ({ search, rank: comm.rank, index, key: keyAt(index) })),
    );
    const pivots: Pivot<K>[] = (await comm.allgather(mine)).flat();
    const local = Float64Array.from(pivots, ({ search, rank, index, key }) => {
      if (rank === comm.rank) return index;
      return firstNotBefore(searches[search], (at) => {
        const order = compare(keyAt(at), key);
        return order < 0 || (!(order > 0) && comm.rank < rank);
      });
    });
    const global = await comm.allreduce(local, 'sum');
    pivots.forEach(({ search, rank }, p) =>
      narrow(searches[search], local[p], global[p], rank === comm.rank),
    );
    if (searches.some(({ start, end }) => start > end)) throw inconsistent();
  }
  const cuts = [
    0,
    ...searches.map((done) => (done.globalStart === done.target ? done.start : done.end)),
    length,
  ];
  if (cuts.some((cut, rank) => cut < cuts[rank - 1])) throw inconsistent();
  return cuts;
}

function isOpen({ globalStart, target, globalEnd }: Search): boolean {
  return globalStart < target && target < globalEnd;
}

function sampleIndices(search: Search, offset: number): number[] {
  if (!isOpen(search)) return [];
  const step = Math.max(1, (search.globalEnd - search.globalStart) / SAMPLES);
  const indices = [];
  for (let at = search.start + offset * step; at < search.end; at += step) indices.push(Math.floor(at));
  return indices;
}

function firstNotBefore({ start, end }: Search, isBefore: (index: number) => boolean): number {
  while (start < end) {
    const middle = Math.floor((start + end) / 2);
    if (isBefore(middle)) start = middle + 1;
    else end = middle;
  }
  return start;
}

/** `local` of this rank's keys, and `global` of all, lie before the pivot. */
function narrow(search: Search, local: number, global: number, ownPivot: boolean): void {
  if (global < search.target && global >= search.globalStart) {
    search.start = ownPivot ? local + 1 : local;
    search.globalStart = global + 1;
  } else if (global >= search.target && global < search.globalEnd) {
    search.end = local;
    search.globalEnd = global;
  }
}

function inconsistent(): Error {
  return new TypeError(
    'sort: compare is not a consistent order: it must return a number that is negative, zero or positive',
  );
}
