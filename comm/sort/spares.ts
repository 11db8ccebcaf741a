// Keeps the last sort's spare memory for a moment. Fresh pages cost as much as a radix pass, and bring on collections.
import { emptyColumn, type Column } from './columns.ts';

const KEPT_MS = 1000;
let kept: ArrayBufferLike[] = [];
let timer: NodeJS.Timeout | undefined;

/** A column with any contents. */
export function borrowColumn(length: number, width: number): Column {
  const buffer = kept.shift();
  if (!buffer || buffer.byteLength < 4 * length * width) return emptyColumn(length, width);
  return { words: new Int32Array(buffer, 0, length * width), width };
}

export function returnColumn({ words }: Column): void {
  kept.push(words.buffer);
  (timer ??= setTimeout(() => (kept = []), KEPT_MS).unref()).refresh();
}
