// Groups rows by bucket, keeping their order within each.
import { specialise } from '../../system/specialise.ts';
import { MOST_BUCKETS, MOST_CELLS, type Buckets } from './buckets.ts';
import { copyRows, distance, wordsOf, type Table } from './columns.ts';
import type { KeyOrder } from './key-order.ts';
import { BLOCK, workspace } from './workspace.ts';

/** Rows that are grouped by bucket already. */
export interface Run {
  /** The first that has not been joined with the other runs'. */
  start: number;
  /** The rows in each bucket. */
  readonly counts: Int32Array;
}

const groupBlocks = createBlockGrouping();

/**
 * Moves the rows from `start` to `end` of `from`, through the same rows of `spare`, to those of `to`, which
 * may be `from`. Gives the first row of each bucket, and then `end`. The keys are put in `order`
 * on the way.
 */
export function partition(
  from: Table,
  spare: Table,
  to: Table,
  start: number,
  end: number,
  buckets: Buckets,
  order?: KeyOrder,
): number[] {
  const runs = groupBlocks(from, spare, start, end, buckets, order);
  const starts = [start];
  for (let bucket = 0; bucket < buckets.count; bucket++)
    starts.push(joinBucket(spare, runs, bucket, to, starts[bucket]));
  return starts;
}

/** Copies a bucket's pieces from all the runs together at row `at`, and gives their end. Buckets go in order. */
export function joinBucket(from: Table, runs: readonly Run[], bucket: number, to: Table, at: number): number {
  for (let r = 0; r < runs.length; r++) {
    const run = runs[r];
    const count = run.counts[bucket];
    if (count === 0) continue;
    copyRows(from, run.start, (run.start += count), to, at);
    at += count;
  }
  return at;
}

interface Scattering {
  readonly from: Int32Array | BigInt64Array;
  readonly to: Int32Array | BigInt64Array;
  /** Each row's bucket, and each bucket's next row in `to`. */
  readonly digits: Int32Array;
  readonly next: Int32Array;
}

function createScatter({ from, to, digits, next }: Scattering): (rows: number) => void {
  return (rows) => {
    // It finds four places before it stores, so that no load waits for a store.
    for (let i = 0; i + 3 < rows; i += 4) {
      const a = digits[i];
      const b = digits[i + 1];
      const c = digits[i + 2];
      const d = digits[i + 3];
      const keyA = from[i];
      const keyB = from[i + 1];
      const keyC = from[i + 2];
      const keyD = from[i + 3];
      const toA = next[a]++;
      const toB = next[b]++;
      const toC = next[c]++;
      const toD = next[d]++;
      to[toA] = keyA;
      to[toB] = keyB;
      to[toC] = keyC;
      to[toD] = keyD;
    }
    for (let i = rows & ~3; i < rows; i++) to[next[digits[i]]++] = from[i];
  };
}

function createBlockGrouping(): (
  from: Table,
  to: Table,
  start: number,
  end: number,
  by: Buckets,
  order?: KeyOrder,
) => Run[] {
  const { source, target, wideSource, wideTarget, digits } = workspace;
  const ofCell = new Uint16Array(MOST_CELLS);
  const counts = new Int32Array(MOST_BUCKETS);
  const next = new Int32Array(MOST_BUCKETS);
  const scatterNarrow = specialise(createScatter, { from: source, to: target, digits, next }, 'narrow');
  const scatterWide = specialise(createScatter, { from: wideSource, to: wideTarget, digits, next }, 'wide');

  /** For cells that the most significant word of a key decides alone. */
  function classifyByWord(rows: number, width: number, least: number, shift: number, cells: number): void {
    const step = width | 0;
    const by = shift | 0;
    const first = least >> by;
    const beyond = (cells + 1) | 0;
    for (let i = 0, at = step - 1; i < rows; i++, at = (at + step) | 0) {
      const top = source[at] >> by;
      const cell = (top - first + 1) | 0;
      digits[i] = ofCell[top < first ? 0 : cell > 0 && cell < beyond ? cell : beyond];
    }
  }

  function classifyWide(rows: number, low: number, high: number, shift: number, cells: number): void {
    const scale = 2 ** -shift;
    for (let i = 0; i < rows; i++) {
      const cell = distance(source[2 * i], source[2 * i + 1], low, high) * scale;
      digits[i] = ofCell[cell >= 0 && cell < cells ? (cell | 0) + 1 : cell < 0 ? 0 : cells + 1];
    }
  }

  function classify(
    rows: number,
    width: number,
    { leastLow, leastHigh, shift, ofCell: { length } }: Buckets,
  ): void {
    if (width === 1) classifyByWord(rows, 1, leastLow, shift, length - 2);
    else if (shift >= 32) classifyByWord(rows, 2, leastHigh, shift - 32, length - 2);
    else classifyWide(rows, leastLow, leastHigh, shift, length - 2);
  }

  function countFours(rows: number): void {
    for (let i = 0; i + 3 < rows; i += 4) {
      const a = digits[i];
      const b = digits[i + 1];
      const c = digits[i + 2];
      const d = digits[i + 3];
      counts[a]++;
      counts[b]++;
      counts[c]++;
      counts[d]++;
    }
  }

  function count(rows: number): void {
    countFours(rows);
    for (let i = rows & ~3; i < rows; i++) counts[digits[i]]++;
  }

  function rewind(buckets: number): void {
    for (let bucket = 0, row = 0; bucket < buckets; row += counts[bucket++]) next[bucket] = row;
  }

  function groupBlock(
    from: Table,
    to: Table,
    start: number,
    rows: number,
    by: Buckets,
    order?: KeyOrder,
  ): Run {
    counts.fill(0);
    for (const [c, column] of from.entries()) {
      const { width } = column;
      source.set(wordsOf(column, start, start + rows));
      if (c === 0) {
        order?.encodeSource(rows * width);
        classify(rows, width, by);
        count(rows);
      }
      rewind(by.count);
      if (width === 1) scatterNarrow(rows);
      else scatterWide(rows);
      to[c].words.set(target.subarray(0, rows * width), start * width);
    }
    return { start, counts: counts.slice(0, by.count) };
  }

  return (from, to, start, end, by, order) => {
    ofCell.set(by.ofCell);
    const runs = [];
    for (let at = start; at < end; at += BLOCK)
      runs.push(groupBlock(from, to, at, Math.min(BLOCK, end - at), by, order));
    return runs;
  };
}
