// Sorts any number of one rank's rows.
import { bytesOf, typeOf, type TypedArray } from '../../system/typed-array.ts';
import { sortBlock } from './block-sort.ts';
import { bucketCount, chooseBuckets, sampleKeys, SAMPLES_PER_BUCKET } from './buckets.ts';
import { fromColumn, toColumn, wordsOf, type Column, type Table } from './columns.ts';
import { KEY_ORDERS } from './key-order.ts';
import { partition } from './partition.ts';
import { BLOCK } from './workspace.ts';

/** Up to here, the engine's sort is quicker than clearing the counters of a radix sort. */
const MOST_BY_ENGINE = 1024;

/** Gives `keys` sorted, and may overwrite them. They fit in a block, and fill their buffer. */
export function sortFew(keys: TypedArray): TypedArray {
  if (keys.length <= MOST_BY_ENGINE) return keys.sort();
  const column = toColumn(keys);
  const order = KEY_ORDERS[typeOf(keys).name];
  order?.encode(column.words);
  sortBlock([column], 0, keys.length);
  order?.decodeSorted(column.words);
  return fromColumn(column, typeOf(keys));
}

/** Sorts the rows from `start` to `end` in place, stably. It may overwrite the same rows of `spare`. */
export function sortRows(table: Table, spare: Table, start: number, end: number): void {
  if (end - start <= BLOCK) return sortBlock(table, start, end);
  if (allEqual(table[0], start, end)) return;
  const count = bucketCount(end - start, 4);
  const buckets = chooseBuckets(sampleKeys(table[0], start, end, count * SAMPLES_PER_BUCKET), count);
  const starts = partition(table, spare, table, start, end, buckets);
  for (let bucket = 0; bucket < count; bucket++) sortRows(table, spare, starts[bucket], starts[bucket + 1]);
}

function allEqual(keys: Column, start: number, end: number): boolean {
  return Buffer.compare(bytesOf(wordsOf(keys, start, end - 1)), bytesOf(wordsOf(keys, start + 1, end))) === 0;
}
