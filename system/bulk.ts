// Large ordinary typed arrays, and the pages under them.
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
  const { buffer } = Buffer.allocUnsafeSlow(byteLength);
  adviseIfLarge(buffer, Advice.useHugePages);
  return buffer;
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
  adviseIfLarge(array, Advice.useHugePages);
  return array;
}

const transferred = new WeakMap<ArrayBufferLike, number>();
/** Moving a buffer costs about as much as this many transfers of it gain. */
const TRANSFERS_BEFORE_MOVE = 3;

/** A copy between processes pins each page, so a large buffer that is often copied is moved to huge ones. */
export function countTransfer({ buffer, byteLength }: TypedArray): void {
  if (buffer.byteLength < 2 * HUGE_PAGE) return;
  const before = transferred.get(buffer) ?? 0;
  const isDue = before < Infinity && before >= TRANSFERS_BEFORE_MOVE * buffer.byteLength;
  transferred.set(buffer, isDue ? Infinity : before + byteLength);
  if (isDue) adviseIfLarge(new DataView(buffer), Advice.moveToHugePages);
}

function adviseIfLarge(memory: ArrayBuffer | ArrayBufferView, advice: number): void {
  if (memory.byteLength < 2 * HUGE_PAGE || whyNoLibc()) return;
  const address = addressOf(memory);
  const start = Math.ceil(address / HUGE_PAGE) * HUGE_PAGE;
  const end = Math.floor((address + memory.byteLength) / HUGE_PAGE) * HUGE_PAGE;
  advise(start, end - start, advice);
}
