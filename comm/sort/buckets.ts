// Cuts the range of keys into buckets that hold about equal shares of a sample.
import { sortBlock } from './block-sort.ts';
import { distance, emptyColumn, lengthOf, type Column } from './columns.ts';

export const MOST_BUCKETS = 1024;
export const MOST_CELLS = 1 << 16;
export const SAMPLES_PER_BUCKET = 8;
const CELLS_PER_BUCKET = MOST_CELLS / MOST_BUCKETS;
/** Well under a block, since a sample is only a guide. */
const ROWS_PER_BUCKET = 1 << 13;
export const GOLDEN_RATIO = 0.6180339887498949;

/** A key's distance from the origin gives one of many equal cells, and a table gives the cell's bucket. */
export interface Buckets {
  readonly count: number;
  readonly originLow: number;
  readonly originHigh: number;
  readonly scale: number;
  readonly originCell: number;
  readonly ofCell: Uint16Array;
}

export function bucketCount(rows: number, least: number): number {
  return Math.min(MOST_BUCKETS, Math.max(least, Math.ceil(rows / ROWS_PER_BUCKET)));
}

/** Keys from all over a range, at places that no period in the data can keep step with. */
export function sampleKeys({ words, width }: Column, start: number, end: number, count: number): Column {
  const sample = emptyColumn(count, width);
  for (let i = 0; i < count; i++) {
    const row = start + Math.floor(((i * GOLDEN_RATIO) % 1) * (end - start));
    for (let word = 0; word < width; word++) sample.words[i * width + word] = words[row * width + word];
  }
  return sample;
}

/** The first cell and the last also take every key beyond them. */
export function cellOf(keyDistance: number, scale: number, originCell: number, lastCell: number): number {
  const cell = keyDistance * scale + originCell;
  return cell < 0 ? 0 : cell > lastCell ? lastCell : cell | 0;
}

/** `count` is at least 4. A key that fills most of the sample gets a bucket to itself. */
export function chooseBuckets(sample: Column, count: number): Buckets {
  const { words, width } = sample;
  const length = lengthOf(sample);
  sortBlock([sample], 0, length);
  const high = (row: number): number => (width === 1 ? words[row] >> 31 : words[2 * row + 1]);
  const middle = length >> 1;
  const originLow = words[middle * width];
  const originHigh = high(middle);
  const at = (row: number): number => distance(words[row * width], high(row), originLow, originHigh);

  // A few far keys, such as sentinels, must not squeeze all the others into one cell.
  const tail = length >> 3;
  const fence = 8 * (at(length - 1 - tail) - at(tail));
  const least = Math.max(at(0), -fence);
  const most = Math.min(at(length - 1), fence);
  const ofCell = new Uint16Array(count * CELLS_PER_BUCKET);
  const lastCell = ofCell.length - 1;
  const scale = (lastCell - 2) / Math.max(1, most - least);
  const originCell = 1.5 - least * scale;

  let filled = 0;
  for (let row = 0; row < length;) {
    const first = row;
    const cell = cellOf(at(row), scale, originCell, lastCell);
    while (row < length && cellOf(at(row), scale, originCell, lastCell) === cell) row++;
    ofCell.fill(Math.floor((first * count) / length), filled, cell);
    ofCell[cell] = Math.floor(((first + row) * count) / (2 * length));
    filled = cell + 1;
  }
  ofCell.fill(count - 1, filled);
  return { count, originLow, originHigh, scale, originCell, ofCell };
}
