// Typed arrays as columns of 32-bit words, so that one set of loops sorts every element type.
import { bulkArray } from '../../system/bulk.ts';
import type { ArrayType, TypedArray } from '../../system/typed-array.ts';

export interface Column {
  readonly words: Int32Array;
  /** Words per element, the least significant first. */
  readonly width: number;
}

/** Keys, which are ordered as signed integers, and then any values that move with them. */
export type Table = readonly Column[];

export function emptyColumn(length: number, width: number): Column {
  return { words: bulkArray(Int32Array, length * width), width };
}

/** Fills a column of one word with 0, 1, 2 and so on. */
export function numberRows(column: Column): Column {
  const { words } = column;
  for (let i = 0; i < words.length; i++) words[i] = i;
  return column;
}

export function lengthOf({ words, width }: Column): number {
  return words.length / width;
}

export function wordsOf({ words, width }: Column, start: number, end: number): Int32Array {
  return words.subarray(start * width, end * width);
}

export function copyRows(from: Table, start: number, end: number, to: Table, at: number): void {
  for (let c = 0; c < from.length; c++) to[c].words.set(wordsOf(from[c], start, end), at * to[c].width);
}

export function keyAt({ words, width }: Column, index: number): number | bigint {
  if (width === 1) return words[index];
  return (BigInt(words[2 * index + 1]) << 32n) + BigInt(words[2 * index] >>> 0);
}

/** How far one key lies above another, from their words. It is exact below 2⁵³ and never out of order. */
export function distance(low: number, high: number, fromLow: number, fromHigh: number): number {
  return (high - fromHigh) * 4294967296 + ((low >>> 0) - (fromLow >>> 0));
}

/** A view of `array`, or a widened copy if its elements are smaller than a word. */
export function toColumn(array: TypedArray): Column {
  const width = array.BYTES_PER_ELEMENT / 4;
  if (width >= 1)
    return { words: new Int32Array(array.buffer, array.byteOffset, array.length * width), width };
  const column = emptyColumn(array.length, 1);
  column.words.set(array as Int16Array);
  return column;
}

export function fromColumn<T extends TypedArray>({ words }: Column, Type: ArrayType<T>): T {
  if (Type.BYTES_PER_ELEMENT >= 4) return new Type(words.buffer as ArrayBuffer);
  const array = bulkArray(Type, words.length);
  (array as Int16Array).set(words);
  return array;
}
