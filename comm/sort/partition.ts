// Groups rows by bucket, keeping their order within each.
import { cellOf, MOST_BUCKETS, MOST_CELLS, type Buckets } from './buckets.ts';
import { copyRows, distance, wordsOf, type Table } from './columns.ts';
import { BLOCK, workspace } from './workspace.ts';

/** Rows that are grouped by bucket already. */
export interface Run {
  readonly start: number;
  /** The rows in each bucket. */
  readonly counts: Int32Array;
}

const groupBlocks = createBlockGrouping();

/**
 * Moves the rows from `start` to `end` of `from`, through the same rows of `spare`, to those of `to`, which
 * may be `from`. Gives the first row of each bucket, and then `end`.
 */
export function partition(
  from: Table,
  spare: Table,
  to: Table,
  start: number,
  end: number,
  buckets: Buckets,
): number[] {
  const runs = groupBlocks(from, spare, start, end, buckets);
  const starts = [start];
  joinRuns(spare, runs, buckets.count, to, start, (_, bucketEnd) => starts.push(bucketEnd));
  return starts;
}

/** Copies each bucket's pieces from all the runs together, and then calls `joined` with where it lies. */
export function joinRuns(
  from: Table,
  runs: readonly Run[],
  bucketCount: number,
  to: Table,
  at: number,
  joined: (start: number, end: number) => void,
): void {
  const next = runs.map((run) => run.start);
  for (let bucket = 0; bucket < bucketCount; bucket++) {
    const start = at;
    for (let r = 0; r < runs.length; r++) {
      const count = runs[r].counts[bucket];
      if (count === 0) continue;
      copyRows(from, next[r], (next[r] += count), to, at);
      at += count;
    }
    joined(start, at);
  }
}

function createBlockGrouping(): (from: Table, to: Table, start: number, end: number, by: Buckets) => Run[] {
  const { source, target, digits } = workspace;
  const ofCell = new Uint16Array(MOST_CELLS);
  const counts = new Int32Array(MOST_BUCKETS);
  const next = new Int32Array(MOST_BUCKETS);
  const line = new Float64Array(2);

  function classifyNarrow(rows: number, origin: number, lastCell: number): void {
    const scale = line[0];
    const originCell = line[1];
    for (let i = 0; i < rows; i++) {
      digits[i] = ofCell[cellOf(source[i] - origin, scale, originCell, lastCell)];
    }
  }

  function classifyWide(rows: number, low: number, high: number, lastCell: number): void {
    const scale = line[0];
    const originCell = line[1];
    for (let i = 0; i < rows; i++) {
      const key = distance(source[2 * i], source[2 * i + 1], low, high);
      digits[i] = ofCell[cellOf(key, scale, originCell, lastCell)];
    }
  }

  function count(rows: number): void {
    for (let i = 0; i < rows; i++) counts[digits[i]]++;
  }

  function rewind(buckets: number): void {
    for (let bucket = 0, row = 0; bucket < buckets; row += counts[bucket++]) next[bucket] = row;
  }

  function scatterNarrow(rows: number): void {
    for (let i = 0; i < rows; i++) target[next[digits[i]]++] = source[i];
  }

  function scatterWide(rows: number): void {
    for (let i = 0; i < rows; i++) {
      const row = next[digits[i]]++;
      target[2 * row] = source[2 * i];
      target[2 * row + 1] = source[2 * i + 1];
    }
  }

  function groupBlock(from: Table, to: Table, start: number, rows: number, by: Buckets): Run {
    counts.fill(0);
    for (const [c, column] of from.entries()) {
      const { width } = column;
      source.set(wordsOf(column, start, start + rows));
      if (c === 0 && width === 1) classifyNarrow(rows, by.originLow, by.ofCell.length - 1);
      else if (c === 0) classifyWide(rows, by.originLow, by.originHigh, by.ofCell.length - 1);
      if (c === 0) count(rows);
      rewind(by.count);
      if (width === 1) scatterNarrow(rows);
      else scatterWide(rows);
      to[c].words.set(target.subarray(0, rows * width), start * width);
    }
    return { start, counts: counts.slice(0, by.count) };
  }

  return (from, to, start, end, by) => {
    ofCell.set(by.ofCell);
    line.set([by.scale, by.originCell]);
    const runs = [];
    for (let at = start; at < end; at += BLOCK)
      runs.push(groupBlock(from, to, at, Math.min(BLOCK, end - at), by));
    return runs;
  };
}
