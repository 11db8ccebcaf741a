// Ordinary typed arrays that are about to be filled from end to end.
import { cFunction, whyNoLibc } from './libc.ts';
import { addressOf, Advice, advise } from './mapping.ts';
import type { ArrayType, TypedArray } from './typed-array.ts';

const HUGE_PAGE = 2 << 20;

const mallopt = cFunction<(option: number, value: number) => number>('int mallopt(int, int)');
const M_TRIM_THRESHOLD = -1;
const M_MMAP_THRESHOLD = -3;
/** V8 frees about this much at a time, and it would all go back to the system, to be faulted in again. */
const KEPT_BYTES = 128 << 20;
let bytesUntilKept = 32 << 20;

/** Counts a short-lived buffer. Once a program has had many, the memory that they leave is kept for the next. */
export function countBuffer(byteLength: number): void {
  if (bytesUntilKept <= 0 || (bytesUntilKept -= byteLength) > 0 || !hasGlibc()) return;
  mallopt()(M_TRIM_THRESHOLD, KEPT_BYTES);
  mallopt()(M_MMAP_THRESHOLD, 32 << 20);
}

/** Memory with anything in it. */
export function uninitialised(byteLength: number): ArrayBuffer {
  countBuffer(byteLength);
  return Buffer.allocUnsafeSlow(byteLength).buffer;
}

function hasGlibc(): boolean {
  try {
    return !whyNoLibc() && mallopt() !== undefined;
  } catch {
    return false;
  }
}

/** `new Type(length)`, in huge pages if it is large: touching them first is several times quicker. */
export function bulkArray<T extends TypedArray>(Type: ArrayType<T>, length: number): T {
  const array = new Type(length);
  if (array.byteLength >= 2 * HUGE_PAGE && !whyNoLibc()) {
    const address = addressOf(array);
    const start = Math.ceil(address / HUGE_PAGE) * HUGE_PAGE;
    const end = Math.floor((address + array.byteLength) / HUGE_PAGE) * HUGE_PAGE;
    advise(start, end - start, Advice.useHugePages);
  }
  return array;
}
