// Cuts the range of keys into buckets that hold about equal shares of a sample.
import { sortBlock } from './block-sort.ts';
import { distance, emptyColumn, lengthOf, type Column } from './columns.ts';

export const MOST_BUCKETS = 1024;
export const SAMPLES_PER_BUCKET = 8;
export const GOLDEN_RATIO = 0.6180339887498949;
const CELLS_PER_BUCKET = 32;
export const MOST_CELLS = MOST_BUCKETS * CELLS_PER_BUCKET + 3;
/** Well under a block, since a sample is only a guide. */
const ROWS_PER_BUCKET = 1 << 14;

/**
 * The keys from a least one up fall in cells of 2^`shift` keys each, and a table gives each cell's bucket.
 * The least is a multiple of that size. Cell 0 takes all keys below those, and the last cell all above.
 */
export interface Buckets {
  readonly count: number;
  readonly leastLow: number;
  readonly leastHigh: number;
  readonly shift: number;
  readonly ofCell: Uint16Array;
}

export function bucketCount(rows: number, least: number): number {
  return Math.min(MOST_BUCKETS, Math.max(least, Math.ceil(rows / ROWS_PER_BUCKET)));
}

/** Keys from all over a range, at places that no period in the data can keep step with. */
export function sampleKeys({ words, width }: Column, start: number, end: number, count: number): Column {
  const sample = emptyColumn(count, width);
  for (let i = 0; i < count; i++) {
    const turns = i * GOLDEN_RATIO;
    const row = start + Math.floor((turns - Math.floor(turns)) * (end - start));
    for (let word = 0; word < width; word++) sample.words[i * width + word] = words[row * width + word];
  }
  return sample;
}

/** `count` is at least 4. A key that fills most of the sample gets a bucket to itself. */
export function chooseBuckets(sample: Column, count: number): Buckets {
  const length = lengthOf(sample);
  sortBlock([sample], 0, length);

  // A few far keys, such as sentinels, must not squeeze all the others into one cell.
  const tail = length >> 3;
  const fence = 8 * between(sample, tail, length - 1 - tail);
  let first = 0;
  let last = length - 1;
  while (between(sample, first, tail) > fence) first++;
  while (between(sample, length - 1 - tail, last) > fence) last--;
  let shift = 0;
  while (between(sample, first, last) >= count * CELLS_PER_BUCKET * 2 ** shift) shift++;
  const leastLow = shift < 32 ? lowOf(sample, first) & -(2 ** shift) : 0;
  const leastHigh = shift < 32 ? highOf(sample, first) : highOf(sample, first) & -(2 ** (shift - 32));
  const cells = cellsOf(sample, leastLow, leastHigh, 2 ** shift);
  return { count, leastLow, leastHigh, shift, ofCell: bucketsOfCells(cells, cells[last] + 1, count) };
}

function lowOf({ words, width }: Column, row: number): number {
  return words[row * width];
}

function highOf({ words, width }: Column, row: number): number {
  return width === 1 ? words[row] >> 31 : words[2 * row + 1];
}

function between(keys: Column, from: number, to: number): number {
  return distance(lowOf(keys, to), highOf(keys, to), lowOf(keys, from), highOf(keys, from));
}

/** Each key's cell, as though the cells had no ends. */
function cellsOf(keys: Column, leastLow: number, leastHigh: number, cellSize: number): Float64Array {
  const cells = new Float64Array(lengthOf(keys));
  for (let row = 0; row < cells.length; row++)
    cells[row] =
      Math.floor(distance(lowOf(keys, row), highOf(keys, row), leastLow, leastHigh) / cellSize) + 1;
  return cells;
}

function bucketsOfCells(cells: Float64Array, lastCell: number, count: number): Uint16Array {
  const { length } = cells;
  const ofCell = new Uint16Array(lastCell + 1).fill(count - 1);
  for (let row = 0, filled = 0; row < length;) {
    const before = row;
    const cell = clamp(cells[row], lastCell);
    while (row < length && clamp(cells[row], lastCell) === cell) row++;
    while (filled < cell) ofCell[filled++] = (before * count) / length;
    ofCell[filled++] = ((before + row) * count) / (2 * length);
  }
  return ofCell;
}

function clamp(cell: number, lastCell: number): number {
  return Math.max(0, Math.min(lastCell, cell));
}
