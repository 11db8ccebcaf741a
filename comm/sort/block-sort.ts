// Sorts rows that fit in one block. Two radix passes order them by the leading bits in which their keys
// differ, and the few rows that tie on those bits are then sorted among themselves.
import { distance, wordsOf, type Table } from './columns.ts';
import { BLOCK, workspace } from './workspace.ts';

const MOST_INSERTED = 16;

/** Sorts the rows from `start` to `end` in place, stably. There are at most `BLOCK` of them. */
export const sortBlock = createBlockSort();

function createBlockSort(): (table: Table, start: number, end: number) => void {
  const DIGIT_BITS = 12;
  const DIGIT = 0xfff;
  const { source, target, digits } = workspace;
  const lowCounts = new Int32Array(DIGIT + 1);
  const highCounts = new Int32Array(DIGIT + 1);
  /** The rows of `source` in sorted order. */
  const order = new Int32Array(BLOCK);
  /** The least key and the greatest, as distances from the first. */
  const range = new Float64Array(2);

  function precedes(a: number, b: number, width: number): boolean {
    if (width === 1) return source[a] < source[b];
    const highA = source[2 * a + 1];
    const highB = source[2 * b + 1];
    return highA === highB ? source[2 * a] >>> 0 < source[2 * b] >>> 0 : highA < highB;
  }

  function inOrder(rows: number, width: number): boolean {
    for (let i = 1; i < rows; i++) if (precedes(i, i - 1, width)) return false;
    return true;
  }

  function measureNarrow(rows: number): void {
    let least = source[0];
    let most = least;
    for (let i = 1; i < rows; i++) {
      const key = source[i];
      if (key >= least && key <= most) continue;
      if (key < least) least = key;
      else most = key;
    }
    range[0] = least - source[0];
    range[1] = most - source[0];
  }

  function measureWide(rows: number): void {
    const low = source[0];
    const high = source[1];
    let least = 0;
    let most = 0;
    for (let i = 1; i < rows; i++) {
      const key = distance(source[2 * i], source[2 * i + 1], low, high);
      if (key >= least && key <= most) continue;
      if (key < least) least = key;
      else most = key;
    }
    range[0] = least;
    range[1] = most;
  }

  function takeNarrowDigits(rows: number, least: number, dropped: number): void {
    for (let i = 0; i < rows; i++) digits[i] = (source[i] - least) >>> dropped;
  }

  function takeWideDigits(rows: number, dropped: number): void {
    const low = source[0];
    const high = source[1];
    const least = range[0];
    const scale = 2 ** -dropped;
    for (let i = 0; i < rows; i++) {
      digits[i] = (distance(source[2 * i], source[2 * i + 1], low, high) - least) * scale;
    }
  }

  // These loops take two rows a turn, so that the second does not wait for the first one's stores.
  function count(rows: number): void {
    for (let i = 0; i < rows; i += 2) {
      const a = digits[i];
      const b = digits[i + 1];
      lowCounts[a & DIGIT]++;
      lowCounts[b & DIGIT]++;
      highCounts[(a >> DIGIT_BITS) & DIGIT]++;
      highCounts[(b >> DIGIT_BITS) & DIGIT]++;
    }
  }

  function countsToStarts(values: number): void {
    let lowStart = 0;
    let highStart = 0;
    for (let digit = 0; digit < values; digit++) {
      const lows = lowCounts[digit];
      const highs = highCounts[digit];
      lowCounts[digit] = lowStart;
      highCounts[digit] = highStart;
      lowStart = (lowStart + lows) | 0;
      highStart = (highStart + highs) | 0;
    }
  }

  function rowsByLowDigit(rows: number): void {
    for (let i = 0; i < rows; i += 2) {
      const a = digits[i];
      const b = digits[i + 1];
      const toA = lowCounts[a & DIGIT]++;
      const toB = lowCounts[b & DIGIT]++;
      target[toA] = ((a >> DIGIT_BITS) << 16) | i;
      target[toB] = ((b >> DIGIT_BITS) << 16) | (i + 1);
    }
  }

  function rowsByHighDigit(rows: number): void {
    for (let i = 0; i < rows; i += 2) {
      const a = target[i];
      const b = target[i + 1];
      const toA = highCounts[(a >> 16) & DIGIT]++;
      const toB = highCounts[(b >> 16) & DIGIT]++;
      order[toA] = a & 0xffff;
      order[toB] = b & 0xffff;
    }
  }

  function keysByLowDigit(rows: number): void {
    for (let i = 0; i < rows; i += 2) {
      const a = digits[i];
      const b = digits[i + 1];
      const toA = lowCounts[a & DIGIT]++;
      const toB = lowCounts[b & DIGIT]++;
      target[toA] = a;
      target[toB] = b;
    }
  }

  function keysByHighDigit(rows: number, least: number): void {
    for (let i = 0; i < rows; i += 2) {
      const a = target[i];
      const b = target[i + 1];
      const toA = highCounts[(a >> DIGIT_BITS) & DIGIT]++;
      const toB = highCounts[(b >> DIGIT_BITS) & DIGIT]++;
      source[toA] = a + least;
      source[toB] = b + least;
    }
  }

  /** Orders short runs of equal digits, and lists the longer ones in `pending`. */
  function breakTies(rows: number, width: number, start: number, pending: number[]): void {
    let previous = -1;
    for (let i = 0; i < rows; i++) {
      const both = digits[order[i]];
      if (both === previous) {
        const first = i - 1;
        while (i + 1 < rows && digits[order[i + 1]] === both) i++;
        if (i - first >= MOST_INSERTED) pending.push(start + first, start + i + 1);
        else insert(first, i + 1, width);
      }
      previous = both;
    }
  }

  function insert(first: number, end: number, width: number): void {
    for (let i = first + 1; i < end; i++) {
      const row = order[i];
      let at = i;
      for (; at > first && precedes(row, order[at - 1], width); at--) order[at] = order[at - 1];
      order[at] = row;
    }
  }

  function gatherNarrow(rows: number): void {
    for (let i = 0; i < rows; i++) target[i] = source[order[i]];
  }

  function gatherWide(rows: number): void {
    for (let i = 0; i < rows; i++) {
      const row = order[i];
      target[2 * i] = source[2 * row];
      target[2 * i + 1] = source[2 * row + 1];
    }
  }

  function sortLeadingBits(table: Table, start: number, end: number, pending: number[]): void {
    const rows = end - start;
    const { words, width } = table[0];
    source.set(wordsOf(table[0], start, end));
    if (inOrder(rows, width)) return;
    if (width === 1) measureNarrow(rows);
    else measureWide(rows);

    // The margin is for the rounding of the logarithm.
    const spanBits = Math.floor(Math.log2(range[1] - range[0]) + 1e-9) + 1;
    // Few rows would not repay a scan of every counter.
    const bits = Math.min(spanBits, rows < 512 ? 34 - Math.clz32(rows) : 2 * DIGIT_BITS);
    const dropped = spanBits - bits;
    const least = (source[0] + range[0]) | 0;
    if (width === 1) takeNarrowDigits(rows, least, dropped);
    else takeWideDigits(rows, dropped);
    // An odd row out is paired with one that sorts last.
    if (rows % 2 === 1) digits[rows] = (1 << bits) - 1;
    const values = 1 << Math.min(bits, DIGIT_BITS);
    lowCounts.fill(0, 0, values);
    highCounts.fill(0, 0, values);
    count(rows);
    countsToStarts(values);

    if (dropped === 0 && width === 1 && table.length === 1) {
      // The digits are the whole rows.
      keysByLowDigit(rows);
      keysByHighDigit(rows, least);
      words.set(source.subarray(0, rows), start);
      return;
    }
    rowsByLowDigit(rows);
    rowsByHighDigit(rows);
    if (dropped > 0) breakTies(rows, width, start, pending);
    for (const column of table) {
      if (column !== table[0]) source.set(wordsOf(column, start, end));
      if (column.width === 1) gatherNarrow(rows);
      else gatherWide(rows);
      column.words.set(target.subarray(0, rows * column.width), start * column.width);
    }
  }

  return (table, start, end) => {
    const pending = [start, end];
    while (pending.length > 0) {
      const last = pending.pop()!;
      sortLeadingBits(table, pending.pop()!, last, pending);
    }
  };
}
