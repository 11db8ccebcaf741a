// Copies a launch's typed arrays to the device, and what the kernel stores back.
import { heapOffset } from '../../system/alloc.ts';
import type { NumberArray } from '../../system/typed-array.ts';
import type { Launch } from '../device.ts';
import { checkLength } from '../faults.ts';
import type { Compiled } from '../language/compile.ts';
import type { KernelArray } from '../language/ir.ts';
import { wholeOf } from '../parts.ts';
import type { Address } from './driver.ts';
import type { Gpu } from './gpu.ts';
import { GpuMemory } from './memory.ts';

/** Up to this, copying a whole array is quicker than working out what the launch can touch. */
const SMALL_BYTES = 256 << 10;
/** Room of up to this size is kept for the next launch. */
const KEPT_BYTES = 512 << 20;
const ALIGNMENT = 256;

/** Bytes of one host buffer. */
interface Extent {
  readonly buffer: ArrayBufferLike;
  start: number;
  end: number;
}

/** What a launch can touch of one array. */
interface Window extends Extent {
  readonly slot: number;
  readonly view: NumberArray;
  readonly written: boolean;
  /** Whether another rank or thread may write to the array at any time. */
  readonly shared: boolean;
  /** What the device was given, if other code may change the array during the launch. */
  before?: Uint8Array;
}

/** Windows that overlap, and so have one copy. */
interface Span extends Extent {
  readonly windows: Window[];
}

function bytesIn({ buffer, start, end }: Extent): Uint8Array {
  return new Uint8Array(buffer, start, end - start);
}

/** Serves one launch at a time. */
export class Staging {
  /** The address of each array's first element, by slot. */
  readonly bases: Address[] = [];
  private readonly gpu: Gpu;
  private room: { address: Address; bytes: number } | undefined;
  private written: Window[] = [];

  constructor(gpu: Gpu) {
    this.gpu = gpu;
  }

  copyIn(compiled: Compiled, launch: Launch): void {
    const windows: Window[] = [];
    const { arrays } = compiled.program;
    for (let at = 0; at < arrays.length; at++) {
      const { slot, space, read, written } = arrays[at];
      if (space !== 'global') continue;
      const given = launch.arrays[slot];
      if (given instanceof GpuMemory) this.bases[slot] = given.address;
      else if (read || written) windows.push(windowOf(compiled, launch, arrays[at]));
    }
    if (windows.length === 0) return;
    const spans = spansOf(windows);
    let next = this.reserve(spans.reduce((sum, span) => sum + roomFor(span), 0));
    this.written = windows.filter(({ written, start, end }) => written && start < end);
    for (const window of this.written) if (window.shared) remember(window);
    for (const span of spans) {
      const address = next + (span.start % 8);
      const [{ before }, other] = span.windows;
      this.gpu.copyIn(address, (!other && before) || bytesIn(span));
      for (const { slot, view } of span.windows) this.bases[slot] = address + view.byteOffset - span.start;
      next += roomFor(span);
    }
  }

  /** Must be called before other code gets to run during the launch. */
  guard(): void {
    this.written.forEach(remember);
  }

  copyOut(): void {
    for (const window of this.written) {
      const { slot, view, start, end, before } = window;
      // This throws if the array has been freed since the launch began.
      heapOffset(view);
      const target = bytesIn(window);
      const after = before ? Buffer.allocUnsafeSlow(end - start) : target;
      this.gpu.copyOut(after, this.bases[slot] + start - view.byteOffset);
      if (before) copyChanges(before, after, target, view.BYTES_PER_ELEMENT);
    }
  }

  end(): void {
    this.written = [];
    if (this.room && this.room.bytes > KEPT_BYTES) this.release();
  }

  private reserve(bytes: number): Address {
    if (this.room && this.room.bytes < bytes) this.release();
    const rounded = bytes > KEPT_BYTES ? bytes : 2 ** Math.ceil(Math.log2(bytes));
    return (this.room ??= { address: this.gpu.allocate(rounded), bytes: rounded }).address;
  }

  private release(): void {
    this.gpu.free(this.room!.address);
    this.room = undefined;
  }
}

function windowOf(compiled: Compiled, launch: Launch, array: KernelArray): Window {
  const { arrays, extent, inputs } = launch;
  const { slot, written } = array;
  const view = arrays[slot] as NumberArray;
  checkLength(launch, array, view);
  const { buffer, byteOffset, length, BYTES_PER_ELEMENT: bytes } = view;
  const { start, end } =
    length * bytes > SMALL_BYTES
      ? compiled.footprints().window(slot, length, wholeOf(extent), inputs)
      : { start: 0, end: length };
  const shared = heapOffset(view) >= 0 || buffer instanceof SharedArrayBuffer;
  return {
    slot,
    view,
    written,
    shared,
    buffer,
    start: byteOffset + start * bytes,
    end: byteOffset + end * bytes,
  };
}

function spansOf(windows: Window[]): Span[] {
  const spans: Span[] = [];
  for (const window of windows.toSorted((a, b) => a.start - b.start)) {
    const { buffer, start, end } = window;
    const span = spans.find((earlier) => earlier.buffer === buffer && start < earlier.end);
    if (span) {
      span.end = Math.max(span.end, end);
      span.windows.push(window);
    } else {
      spans.push({ buffer, start, end, windows: [window] });
    }
  }
  return spans;
}

function roomFor({ start, end }: Extent): number {
  return Math.ceil((end - start + 8) / ALIGNMENT) * ALIGNMENT;
}

function remember(window: Window): void {
  window.before ??= bytesIn(window).slice();
}

/** Stores only the elements that the kernel has changed, so that no write by other code is undone. */
function copyChanges(before: Uint8Array, after: Uint8Array, target: Uint8Array, elementBytes: number): void {
  const Type = elementBytes === 1 ? Uint8Array : elementBytes === 2 ? Uint16Array : Int32Array;
  const [old, now, into] = [before, after, target].map(
    ({ buffer, byteOffset, length }) =>
      new Type(buffer as ArrayBuffer, byteOffset, length / Type.BYTES_PER_ELEMENT),
  );
  // The two words of an f64 change together.
  const twin = elementBytes === 8 ? 1 : 0;
  for (let at = 0; at < into.length; at++) {
    if (now[at] !== old[at] || now[at ^ twin] !== old[at ^ twin]) into[at] = now[at];
  }
}
