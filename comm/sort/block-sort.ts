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
  const { source, target, wideSource, wideTarget, digits } = workspace;
  const lowCounts = new Int32Array(DIGIT + 1);
  const highCounts = new Int32Array(DIGIT + 1);
  /** The rows of `source` in sorted order. */
  const order = new Int32Array(BLOCK);
  /** Bounds on the keys: the low and the high word of the lower one, and then of the upper one. */
  const bounds = new Int32Array(4);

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

  /** Puts the least and the greatest of one word of the keys in `bounds`. A low word counts as unsigned. */
  function measure(rows: number, width: number, word: number, flip: number): void {
    const step = width | 0;
    const sign = flip | 0;
    const end = (rows * width) | 0;
    let least = source[word] ^ sign;
    let most = least;
    for (let at = word | 0; at < end; at = (at + step) | 0) {
      const key = source[at] ^ sign;
      if (key >= least && key <= most) continue;
      if (key < least) least = key;
      else most = key;
    }
    bounds[word] = least ^ sign;
    bounds[2 + word] = most ^ sign;
  }

  /** Finds `bounds`, and gives their distance. */
  function measureSpan(rows: number, width: number): number {
    measure(rows, width, width - 1, 0);
    if (width === 1) return bounds[2] - bounds[0];
    bounds[0] = 0;
    bounds[2] = -1;
    if (bounds[1] === bounds[3]) measure(rows, 2, 0, 1 << 31);
    return distance(bounds[2], bounds[3], bounds[0], bounds[1]);
  }

  /** For digits that lie within one word of the keys. */
  function takeDigits(rows: number, width: number, word: number, dropped: number): void {
    const step = width | 0;
    const by = dropped | 0;
    const least = bounds[word];
    for (let i = 0, at = word | 0; i < rows; i++, at = (at + step) | 0)
      digits[i] = (source[at] - least) >>> by;
  }

  /** For digits that have bits from both words. The lower bound's low word is then 0. */
  function takeSplitDigits(rows: number, dropped: number): void {
    const by = dropped | 0;
    const least = bounds[1];
    for (let i = 0; i < rows; i++)
      digits[i] = ((source[2 * i + 1] - least) << (32 - by)) | (source[2 * i] >>> by);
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
    for (let i = 0; i < rows; i++) wideTarget[i] = wideSource[order[i]];
  }

  function sortLeadingBits(table: Table, start: number, end: number, pending: number[]): void {
    const rows = end - start;
    const { words, width } = table[0];
    source.set(wordsOf(table[0], start, end));
    if (inOrder(rows, width)) return;

    // The margin is for the rounding of the logarithm.
    const spanBits = Math.floor(Math.log2(measureSpan(rows, width)) + 1e-9) + 1;
    // Few rows would not repay a scan of every counter.
    const bits = Math.min(spanBits, rows < 512 ? 34 - Math.clz32(rows) : 2 * DIGIT_BITS);
    const dropped = spanBits - bits;
    if (width === 1 || bounds[1] === bounds[3]) takeDigits(rows, width, 0, dropped);
    else if (dropped >= 32) takeDigits(rows, 2, 1, dropped - 32);
    else takeSplitDigits(rows, dropped);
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
      keysByHighDigit(rows, bounds[0]);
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
