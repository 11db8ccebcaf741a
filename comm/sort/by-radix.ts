// Sorts typed keys, and any values with them, as one radix sort across the ranks. All ranks group their rows
// into the same buckets; each bucket goes to the rank that it belongs on, and is sorted there while it is
// in the cache. So nothing is merged. Only a bucket that spans two ranks is sorted before it is sent too,
// in order to cut it exactly.
import { typeOf, type TypedArray } from '../../system/typed-array.ts';
import type { Communicator } from '../communicator.ts';
import { bucketCount, chooseBuckets, sampleKeys, SAMPLES_PER_BUCKET, type Buckets } from './buckets.ts';
import { exchangeRanges } from './by-comparison.ts';
import {
  emptyColumn,
  fromColumn,
  keyAt,
  lengthOf,
  numberRows,
  toColumn,
  wordsOf,
  type Column,
  type Table,
} from './columns.ts';
import { findCuts } from './cuts.ts';
import { KEY_ORDERS, type KeyOrder } from './key-order.ts';
import { sortRows } from './local-sort.ts';
import { joinBucket, partition } from './partition.ts';
import { borrowColumn, returnColumn } from './spares.ts';
import { BLOCK } from './workspace.ts';

/** Few enough of the buckets then span two ranks. */
const BUCKETS_PER_RANK = 8;

export type Values = TypedArray | unknown[];

/** `offsets` holds the position of each rank's first key among all, and then their total. */
export async function sortByRadix<K extends TypedArray>(
  comm: Communicator,
  offsets: number[],
  keys: K,
  values?: Values,
): Promise<{ keys: K; values?: Values }> {
  const { length } = keys;
  const given = [toColumn(keys)];
  // Plain values stay where they are, and their indices move with the keys.
  if (values) given.push(Array.isArray(values) ? numberRows(emptyColumn(length, 1)) : toColumn(values));
  const table = given.map(({ width }) => emptyColumn(length, width));
  const spare = given.map(({ width }) => borrowColumn(length, width));
  const order = KEY_ORDERS[typeOf(keys).name];

  const buckets = await agreeOnBuckets(comm, given[0], offsets[comm.size], order);
  const starts = partition(given, spare, table, 0, length, buckets, order);
  const { cuts, firstBuckets } = await cutBuckets(comm, offsets, table, spare, starts);

  const counts = await comm.exchange(
    Array.from({ length: comm.size }, (_, rank) =>
      Int32Array.from({ length: firstBuckets[rank + 1] - firstBuckets[rank] + 1 }, (_, i) => {
        const bucket = firstBuckets[rank] + i;
        return Math.min(starts[bucket + 1], cuts[rank + 1]) - Math.max(starts[bucket], cuts[rank]);
      }),
    ),
  );
  await exchangeColumn(comm, table[0], cuts, spare[0]);
  if (Array.isArray(values)) {
    values = await exchangeRanges(comm, pick(values, table[1]), cuts);
    numberRows(spare[1]);
  } else if (values) {
    await exchangeColumn(comm, table[1], cuts, spare[1]);
  }

  sortReceived(spare, counts, table, (start, end) => order?.decodeSorted(wordsOf(table[0], start, end)));
  spare.forEach(returnColumn);
  return {
    keys: fromColumn(table[0], typeOf(keys)),
    values: Array.isArray(values) ? pick(values, table[1]) : values && fromColumn(table[1], typeOf(values)),
  };
}

async function agreeOnBuckets(
  comm: Communicator,
  keys: Column,
  total: number,
  order?: KeyOrder,
): Promise<Buckets> {
  const count = bucketCount(total, BUCKETS_PER_RANK * comm.size);
  const length = lengthOf(keys);
  const share = Math.ceil((length / total) * count * SAMPLES_PER_BUCKET);
  const mine = sampleKeys(keys, 0, length, share).words;
  order?.encode(mine);
  const into = new Int32Array((count * SAMPLES_PER_BUCKET + 2 * comm.size) * keys.width);
  return chooseBuckets({ words: await comm.allgather(mine, { into }), width: keys.width }, count);
}

/** For each rank, and one past the last: its first row here, and the bucket in which that falls. */
async function cutBuckets(
  comm: Communicator,
  offsets: number[],
  table: Table,
  spare: Table,
  starts: number[],
): Promise<{ cuts: number[]; firstBuckets: number[] }> {
  const globalStarts = await comm.allreduce(Float64Array.from(starts), 'sum');
  const firstBuckets = offsets.map((offset) => globalStarts.subarray(1).findIndex((end) => end >= offset));
  const inner = firstBuckets.slice(1, -1);
  for (const bucket of new Set(inner)) sortRows(table, spare, starts[bucket], starts[bucket + 1]);
  const searches = inner.map((bucket, i) => ({
    target: offsets[i + 1],
    start: starts[bucket],
    end: starts[bucket + 1],
    globalStart: globalStarts[bucket],
    globalEnd: globalStarts[bucket + 1],
  }));
  const key = (row: number) => keyAt(table[0], row);
  const cuts = await findCuts(comm, searches, lengthOf(table[0]), key, (a, b) =>
    a < b ? -1 : Number(a > b),
  );
  return { cuts, firstBuckets };
}

async function exchangeColumn(comm: Communicator, from: Column, cuts: number[], to: Column): Promise<void> {
  await comm.exchange(
    cuts.slice(1).map((end, rank) => wordsOf(from, cuts[rank], end)),
    { into: to.words },
  );
}

/** `counts` holds, for each rank in turn, how many rows of each bucket it sent. */
function sortReceived(
  received: Table,
  counts: Int32Array[],
  to: Table,
  sorted: (start: number, end: number) => void,
): void {
  let next = 0;
  const runs = counts.map((ofRank) => {
    const start = next;
    for (const count of ofRank) next += count;
    return { start, counts: ofRank };
  });
  // A bucket too large for a block needs spare rows, and there are none until all have been joined.
  const large: [number, number][] = [];
  const finish = (start: number, end: number): void => {
    sortRows(to, received, start, end);
    sorted(start, end);
  };
  for (let bucket = 0, start = 0; bucket < counts[0].length; bucket++) {
    const end = joinBucket(received, runs, bucket, to, start);
    if (end - start > BLOCK) large.push([start, end]);
    else finish(start, end);
    start = end;
  }
  for (const [start, end] of large) finish(start, end);
}

function pick(values: unknown[], { words }: Column): unknown[] {
  const picked = new Array<unknown>(words.length);
  for (let i = 0; i < words.length; i++) picked[i] = values[words[i]];
  return picked;
}
