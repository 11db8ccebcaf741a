// Typed arrays in the heap. Each has an ArrayBuffer of its own, and its range is reused only once that
// buffer is collected or detached, so no stale view reaches another array.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { heap, returnRange, takeRange, zeroRange } from './heap.ts';
import { viewAt } from './mapping.ts';
import { ARRAY_TYPES, isTypedArray, type ArrayType, type TypedArray } from './typed-array.ts';

interface Allocation {
  /** -1 for an array that lies outside the heap. */
  readonly offset: number;
  readonly byteLength: number;
  freed: boolean;
  isPinned: boolean;
}

const allocations = new WeakMap<ArrayBufferLike, Allocation>();
const buffers = new Map<Allocation, WeakRef<ArrayBuffer>>();
const collected = new FinalizationRegistry<Allocation>(recycle);

/** The collector cannot see the heap fill up, so it is run whenever the bytes in use have doubled. */
const FIRST_COLLECTION = 512 << 20;
let nextCollection = FIRST_COLLECTION;
let bytesInUse = 0;

/** A zero-filled array in the rank's heap, which kernels and same-host collectives use without copying. */
export function alloc<T extends TypedArray>(Type: ArrayType<T>, length: number): T;
export function alloc<C extends ArrayType>(Type: C, length: number): InstanceType<C>;
export function alloc(Type: ArrayType, length: number): TypedArray {
  if (!(ARRAY_TYPES as readonly unknown[]).includes(Type)) {
    throw new TypeError('alloc: the first argument must be a typed array class, such as Float32Array');
  }
  if (!Number.isSafeInteger(length) || length < 0) {
    throw new RangeError(`alloc: length must be a whole number, not ${String(length)}`);
  }
  const byteLength = length * Type.BYTES_PER_ELEMENT;
  const { address } = heap();
  if (bytesInUse > nextCollection) recycleDropped();
  // Without libc, a range cannot have a buffer of its own.
  const offset = address && byteLength ? reserve(byteLength, true) : -1;
  const buffer = offset < 0 ? new ArrayBuffer(byteLength) : viewAt(address + offset, byteLength);
  const allocation = { offset, byteLength, freed: false, isPinned: false };
  allocations.set(buffer, allocation);
  if (offset >= 0) {
    buffers.set(allocation, new WeakRef(buffer));
    collected.register(buffer, allocation, allocation);
    bytesInUse += byteLength;
  }
  return new Type(buffer);
}

/** Returns the memory of an array from `alloc` without waiting for it to be collected. */
export function free(array: TypedArray): void {
  const allocation = isTypedArray(array) ? allocations.get(array.buffer) : undefined;
  if (!allocation) throw new TypeError('free: the argument is not an array from alloc');
  if (allocation.freed) return;
  if (allocation.isPinned) throw new TypeError('free: other ranks may use the local part of a shared array');
  if (array.byteLength !== allocation.byteLength) {
    throw new TypeError('free: the argument is only a part of an array from alloc');
  }
  allocation.freed = true;
  if (allocation.offset < 0) return;
  zeroRange(allocation.offset, allocation.byteLength);
  bytesInUse -= allocation.byteLength;
}

/** Forbids `free` of an array from `alloc`, which then lasts for as long as it is referred to. */
export function pin<T extends TypedArray>(array: T): T {
  allocations.get(array.buffer)!.isPinned = true;
  return array;
}

export function isAllocated(array: TypedArray): boolean {
  return allocations.has(array.buffer);
}

/** The byte offset of `array` in the heap, or -1 when it lies elsewhere. */
export function heapOffset(array: TypedArray): number {
  const allocation = allocations.get(array.buffer);
  if (!allocation) return -1;
  if (allocation.freed) throw new Error(`this ${array[Symbol.toStringTag]} was already passed to free()`);
  return allocation.offset < 0 ? -1 : allocation.offset + array.byteOffset;
}

/** The offset of a range of the heap, which the caller ends with `release`. */
export function reserve(byteLength: number, zeroed = false): number {
  let offset = takeRange(byteLength, zeroed);
  if (offset < 0) {
    recycleDropped();
    offset = takeRange(byteLength, zeroed);
  }
  if (offset < 0) {
    detachFreed();
    offset = takeRange(byteLength, zeroed);
  }
  if (offset >= 0) return offset;
  throw new RangeError(
    `the 4 GiB heap has no room for ${byteLength} more bytes: call free() on arrays that you no longer need`,
  );
}

export { returnRange as release };

function recycle(allocation: Allocation): void {
  buffers.delete(allocation);
  collected.unregister(allocation);
  if (!allocation.freed) {
    zeroRange(allocation.offset, allocation.byteLength);
    bytesInUse -= allocation.byteLength;
  }
  returnRange(allocation.offset, allocation.byteLength);
}

function recycleDropped(): void {
  collectGarbage ??= behindFlag('--expose-gc', 'gc');
  collectGarbage();
  for (const [allocation, buffer] of buffers) if (!buffer.deref()) recycle(allocation);
  nextCollection = Math.max(FIRST_COLLECTION, 2 * bytesInUse);
}

/** A last resort, since one detached buffer slows every typed-array loop in the process. */
function detachFreed(): void {
  const flag = 'transfer' in ArrayBuffer.prototype ? '' : '--harmony-rab-gsab-transfer';
  transfer ??= behindFlag(flag, 'ArrayBuffer.prototype.transfer');
  for (const [allocation, reference] of buffers) {
    if (!allocation.freed) continue;
    const buffer = reference.deref();
    if (buffer) transfer.call(buffer, 0);
    recycle(allocation);
  }
}

type BuiltIn = (...args: number[]) => unknown;
let collectGarbage: BuiltIn | undefined;
let transfer: BuiltIn | undefined;

/** A V8 function that needs a flag, which only a context made after it sees. */
function behindFlag(flag: string, name: string): BuiltIn {
  setFlagsFromString(flag);
  return runInNewContext(name) as BuiltIn;
}
