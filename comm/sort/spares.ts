// Keeps the last sort's spare memory until it is collected, since fresh pages cost as much as a radix pass.
import { emptyColumn, type Column } from './columns.ts';

const kept: WeakRef<ArrayBufferLike>[] = [];

/** A column with any contents. */
export function borrowColumn(length: number, width: number): Column {
  const buffer = kept.shift()?.deref();
  if (!buffer || buffer.byteLength < 4 * length * width) return emptyColumn(length, width);
  return { words: new Int32Array(buffer, 0, length * width), width };
}

export function returnColumn({ words }: Column): void {
  kept.push(new WeakRef(words.buffer));
}
