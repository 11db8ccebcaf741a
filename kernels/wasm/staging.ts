// Brings ordinary typed arrays into the heap for a launch, and what the kernel stores back out.
//
// An array that the work-items go through in order passes through the cache, one window at a time. Whatever has been
// copied in is copied out before the event loop turns, so that no write by other code is undone.
import { heapOffset, release, reserve } from '../../system/alloc.ts';
import { heap } from '../../system/heap.ts';
import { bytesOf, type NumberArray } from '../../system/typed-array.ts';
import type { Launch } from '../device.ts';
import type { Compiled } from '../language/compile.ts';
import type { Part } from '../language/footprints.ts';
import { volumeOf, type KernelArray } from '../language/ir.ts';
import { Arena } from './control-block.ts';
import { HeapMemory } from './heap-memory.ts';
import type { Instance } from './instance.ts';
import { partAt, sizeOf, wholeOf } from '../parts.ts';

/** Up to this, copying a whole array is quicker than working out a window. */
const SMALL_BYTES = 32 << 10;
/** The work-items of a part, at most, and the bytes of its windows, which should stay in the second-level cache. */
const STREAM_ITEMS = 32 << 10;
const STREAM_BYTES = 384 << 10;
/** A filter's window has rows to spare, which matter less the more rows it has. */
const STREAM_ROWS = 12;
/** The most that windows may copy, as a multiple of what a single copy would. */
const MOST_OVERLAP = 2;
const LINE = 64;

const windows = new Arena();

/** An array outside the heap, or several that overlap. */
class Span {
  bytes: Uint8Array;
  readonly members: { array: KernelArray; view: NumberArray }[];
  /** The bytes that are in the heap, and their address there. */
  start = 0;
  end: number;
  address = 0;
  /** `window` is copied for each part, `shared` for each turn, and `own` has a range to itself. */
  mode: 'shared' | 'window' | 'own' = 'shared';
  written: boolean;
  /** Whether every element of a window is stored before any is read. */
  overwritten = false;

  constructor(array: KernelArray, view: NumberArray) {
    this.bytes = bytesOf(view);
    this.members = [{ array, view }];
    this.end = this.bytes.length;
    this.written = array.written;
  }

  /** Takes in another span, if they overlap. */
  absorb(other: Span): boolean {
    const [a, b] = [this.bytes, other.bytes];
    const start = Math.min(a.byteOffset, b.byteOffset);
    const end = Math.max(a.byteOffset + a.length, b.byteOffset + b.length);
    if (a.buffer !== b.buffer || end - start >= a.length + b.length) return false;
    this.bytes = new Uint8Array(a.buffer, start, (this.end = end - start));
    this.members.push(...other.members);
    this.written ||= other.written;
    return true;
  }

  copyIn(): void {
    const { bytes, start, end } = this;
    heap().bytes.set(end - start === bytes.length ? bytes : bytes.subarray(start, end), this.address);
  }

  copyOut(): void {
    if (this.written)
      this.bytes.set(new Uint8Array(heap().buffer, this.address, this.end - this.start), this.start);
  }
}

export class Staging {
  /** The largest part whose windows stay in the cache. */
  mostPerPart = Infinity;
  /** The bytes that go out and in again whenever the event loop turns. */
  bytesPerTurn = 0;
  private readonly compiled: Compiled;
  private readonly instance: Instance;
  private readonly launch: Launch;
  private readonly inHeap: { slot: number; address: number }[] = [];
  private readonly spans: Span[] = [];
  private sharedBytes = 0;
  private windowBytes = 0;

  constructor(compiled: Compiled, instance: Instance, launch: Launch, grain: number) {
    this.compiled = compiled;
    this.instance = instance;
    this.launch = launch;
    const { arrays, aliased } = compiled.program;
    for (const array of arrays) {
      if (array.space !== 'global' || !(array.read || array.written)) continue;
      const given = launch.arrays[array.slot];
      const view = given instanceof HeapMemory ? given.array : (given as NumberArray);
      const address = heapOffset(view);
      if (address >= 0) this.inHeap.push({ slot: array.slot, address });
      else this.add(new Span(array, view), aliased);
    }
    if (this.spans.some(({ end }) => end > SMALL_BYTES)) this.chooseModes(grain);
    for (const span of this.spans) if (span.mode === 'shared') this.sharedBytes += roomFor(span);
  }

  private add(span: Span, aliased: boolean): void {
    const { spans } = this;
    for (let at = spans.length - 1; aliased && at >= 0; at--) if (span.absorb(spans[at])) spans.splice(at, 1);
    spans.push(span);
  }

  private chooseModes(grain: number): void {
    const { extent, inputs } = this.launch;
    const { local } = this.compiled.program;
    const total = volumeOf(extent);
    const large = this.spans.filter(({ end, members }) => end > SMALL_BYTES && !members[0].array.table);
    const least = extent[1] > 1 ? extent[0] * (local ? 1 : STREAM_ROWS) : 1;
    const size = Math.max(least, Math.ceil(STREAM_ITEMS / (local ? volumeOf(local) : 1)));
    const sample = partAt(extent, 0, size, grain);
    let windowBytes = 0;
    for (const span of large) {
      const inSample = this.frame(span, sample);
      const inAll = this.frame(span, wholeOf(extent));
      if (inAll <= SMALL_BYTES) continue;
      const streams = (inSample * total) / sizeOf(sample) <= MOST_OVERLAP * inAll;
      span.mode = streams ? 'window' : 'own';
      if (streams) windowBytes += inSample;
      else if (span.written) this.bytesPerTurn += inAll;
      const [{ array }, other] = span.members;
      span.overwritten =
        streams &&
        !other &&
        !array.read &&
        this.compiled.footprints().storesInOrder(array.slot, extent, inputs);
    }
    if (large.some(({ mode }) => mode === 'window'))
      this.mostPerPart = Math.max(least, Math.ceil(size * Math.min(1, STREAM_BYTES / windowBytes)));
  }

  /** Narrows a span to what a part can touch, and gives the size of that. */
  private frame(span: Span, part: Part): number {
    [span.start, span.end] = [span.bytes.length, 0];
    for (const { array, view } of span.members) {
      const { start, end } = this.compiled
        .footprints()
        .window(array.slot, view.length, part, this.launch.inputs);
      if (start === end) continue;
      const offset = view.byteOffset - span.bytes.byteOffset;
      span.start = Math.min(span.start, offset + start * array.element.bytes);
      span.end = Math.max(span.end, offset + end * array.element.bytes);
    }
    span.start = Math.min(span.start, span.end);
    return span.end - span.start;
  }

  private place(span: Span, address: number): void {
    span.address = address;
    for (const { array, view } of span.members) {
      this.instance.setBase(array.slot, address + view.byteOffset - span.bytes.byteOffset - span.start);
    }
  }

  /** At the start, and after the event loop has turned. */
  resume(): void {
    for (const { slot, address } of this.inHeap) this.instance.setBase(slot, address);
    let next = this.spans.length > 0 ? windows.take(this.sharedBytes + this.windowBytes) : 0;
    for (const span of this.spans) {
      if (span.mode === 'window') continue;
      const stale = span.mode === 'shared' || span.written || span.address === 0;
      if (span.mode === 'own') {
        this.place(span, span.address || reserve(span.end - span.start));
      } else {
        this.place(span, next);
        next += roomFor(span);
      }
      if (stale) span.copyIn();
    }
  }

  /** At the end, and before the event loop turns. */
  pause(): void {
    for (const span of this.spans) if (span.mode !== 'window') span.copyOut();
  }

  run(part: Part): void {
    if (this.mostPerPart === Infinity) return this.instance.run(part, this.launch);
    const streamed = this.spans.filter(({ mode }) => mode === 'window');
    let needed = 0;
    for (const span of streamed) {
      this.frame(span, part);
      needed += roomFor(span);
    }
    if (needed > this.windowBytes) {
      // The arena may move as it grows.
      this.pause();
      this.windowBytes = Math.max(2 * needed, STREAM_BYTES);
      this.resume();
    }
    let next = windows.take(0) + this.sharedBytes;
    for (const span of streamed) {
      this.place(span, next);
      next += roomFor(span);
      const covered =
        span.overwritten && span.end - span.start === sizeOf(part) * span.members[0].array.element.bytes;
      if (!covered) span.copyIn();
    }
    this.instance.run(part, this.launch);
    for (const span of streamed) span.copyOut();
  }

  end(): void {
    for (const { mode, address, start, end } of this.spans)
      if (mode === 'own' && address) release(address, end - start);
  }
}

function roomFor({ start, end }: Span): number {
  return Math.ceil((end - start) / LINE) * LINE + LINE;
}
