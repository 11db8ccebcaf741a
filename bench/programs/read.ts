// What the workers need in order to read the input files.
import { openSync, readSync, closeSync } from 'node:fs';
import type { TypedArray } from 'tsmpi';

export const TYPES = {
  uint8: Uint8Array,
  int16: Int16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
  int64: BigInt64Array,
};
export type TypeName = keyof typeof TYPES;

/** Fills `array` from a file of raw numbers, starting at its element `start`. */
export function readInto<T extends TypedArray>(array: T, file: string, start: number): T {
  const fd = openSync(file, 'r');
  readSync(fd, array, 0, array.byteLength, start * array.BYTES_PER_ELEMENT);
  closeSync(fd);
  return array;
}
