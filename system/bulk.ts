// Ordinary typed arrays that are about to be filled from end to end.
import { whyNoLibc } from './libc.ts';
import { addressOf, Advice, advise } from './mapping.ts';
import type { ArrayType, TypedArray } from './typed-array.ts';

const HUGE_PAGE = 2 << 20;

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
