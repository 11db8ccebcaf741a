// The rank's heap: one WebAssembly memory that kernels address and that same-host peers can map.
import { writeSync } from 'node:fs';
import { whyNoLibc } from './libc.ts';
import { addressOf, Advice, advise, createSharedFile, mapSharedFile, type SharedFile } from './mapping.ts';
import { RangeAllocator } from './ranges.ts';

export const HEAP_PAGES = 65536;
const HEAP_BYTES = HEAP_PAGES * 65536;
/** Every range starts on a cache line and is followed by a spare one, so that equal arrays use different cache sets. */
const LINE = 64;
/** A masked vector load may read this far outside an array, and must stay inside the heap. */
const MARGIN = 256;
/** A multiple of every common page size. */
const PAGE = 65536;
/** Below this, zeroing by hand is quicker than giving the pages back and faulting them in again. */
const DROP_PAGES_FROM = 1 << 20;

export interface Heap {
  readonly memory: WebAssembly.Memory;
  readonly buffer: ArrayBuffer;
  readonly bytes: Uint8Array;
  /** Where the heap lies in this process; 0 without libc. */
  readonly address: number;
}

let current: Heap | undefined;
let file: SharedFile | undefined;
const ranges = new RangeAllocator(MARGIN, HEAP_BYTES - MARGIN);
/** Nothing past this offset has been handed out, so it still reads as zero. */
let highWater = 0;

/** The heap, made at first use: under a tight `ulimit -v`, any WebAssembly memory fails. */
export function heap(): Heap {
  return (current ??= createHeap());
}

function createHeap(): Heap {
  let memory: WebAssembly.Memory;
  try {
    memory = new WebAssembly.Memory({ initial: HEAP_PAGES, maximum: HEAP_PAGES });
  } catch (cause) {
    throw new Error('cannot reserve address space for the heap (about 10 GiB): raise `ulimit -v`', { cause });
  }
  const { buffer } = memory;
  const address = whyNoLibc() ? 0 : addressOf(buffer);
  if (file) mapSharedFile(file, { address });
  // The first pages stay small, so that a program with little data stays small too.
  if (address) advise(address + (4 << 20), HEAP_BYTES - (4 << 20), Advice.useHugePages);
  return { memory, buffer, bytes: new Uint8Array(buffer), address };
}

/** Moves the heap, now or at its first use, into a file that other processes can map. */
export function shareHeap(): SharedFile {
  if (file) return file;
  const created = createSharedFile(HEAP_BYTES);
  // A refusal must show now, while the heap can still stay private.
  mapSharedFile(created);
  if (current) {
    const zeros = Buffer.alloc(PAGE);
    for (let at = 0; at < highWater; at += PAGE) {
      const page = current.bytes.subarray(at, at + PAGE);
      if (!zeros.equals(page)) writeSync(created.fd, page, 0, PAGE, at);
    }
    mapSharedFile(created, { address: current.address });
  }
  return (file = created);
}

function padded(byteLength: number): number {
  return Math.ceil(byteLength / LINE) * LINE + LINE;
}

/** The offset of a free range, or -1 when the heap has none that long. */
export function takeRange(byteLength: number, zeroed: boolean): number {
  heap();
  const offset = ranges.take(padded(byteLength));
  if (offset < 0) return -1;
  if (zeroed && offset < highWater) zeroRange(offset, Math.min(byteLength, highWater - offset));
  highWater = Math.max(highWater, offset + padded(byteLength));
  return offset;
}

export function returnRange(offset: number, byteLength: number): void {
  ranges.giveBack(offset, padded(byteLength));
}

/** Zeroes a range, giving its pages back to the system if it is large. */
export function zeroRange(offset: number, byteLength: number): void {
  const { bytes, address } = heap();
  const end = offset + byteLength;
  const firstPage = Math.ceil((address + offset) / PAGE) * PAGE - address;
  const lastPage = Math.floor((address + end) / PAGE) * PAGE - address;
  const advice = file ? Advice.dropSharedPages : Advice.dropPrivatePages;
  if (address && byteLength >= DROP_PAGES_FROM && advise(address + firstPage, lastPage - firstPage, advice)) {
    bytes.fill(0, offset, firstPage).fill(0, lastPage, end);
  } else {
    bytes.fill(0, offset, end);
  }
}
