// The memory of compiled kernels, and how they reach arrays.
//
// A kernel checks its own indices. Compiled with 64-bit addresses and without V8's checks, it can therefore work on any
// typed array where that lies. Where V8 or koffi rules this out, its memory is the heap, and other arrays are copied.
import { heapOffset, release, reserve } from '../../system/alloc.ts';
import { heap, HEAP_PAGES } from '../../system/heap.ts';
import { loadKoffi } from '../../system/libc.ts';
import { addressOf } from '../../system/mapping.ts';
import type { NumberArray } from '../../system/typed-array.ts';
import { withFlags } from '../../system/v8-flags.ts';
import { i32, withNumber } from './code.ts';
import { Field, OWN_BYTES } from './control-block.ts';
import { encode, type MemoryType } from './encode.ts';

export interface Reachable {
  readonly address: number;
  readonly ints: Int32Array;
}

export interface Space extends MemoryType {
  readonly memory: WebAssembly.Memory;
  /** The address of the control block, and views of it. */
  readonly control: number;
  readonly ints: Int32Array;
  readonly floats: Float64Array;
  /** The address of an array, if kernels can reach it. */
  locate(array: NumberArray): number | undefined;
  /** The address of the heap's first byte. */
  heapStart(): number;
  /** Memory within reach, which `previous` gives way to. */
  obtain(byteLength: number, previous?: Reachable): Reachable;
}

/**
 * V8 never moves a running loop to its optimising compiler, so that one is used at once. A kernel makes no calls and
 * returns every few milliseconds, so its loops need not check the stack.
 */
const SUSPENDED = ['liftoff', 'wasm-lazy-compilation', 'wasm-stack-checks', 'wasm-loop-unrolling'];
const CHECKS = 'wasm-bounds-checks';
/** These are standard from Node 22 on. */
const ENABLED = parseInt(process.versions.node) < 22 ? ['memory64', 'relaxed-simd'] : [];

/** Compiles with V8's settings for kernels. */
export function instantiate(
  bytes: Uint8Array<ArrayBuffer>,
  { wide }: MemoryType,
  host: WebAssembly.ModuleImports,
): WebAssembly.Exports {
  const flags = [
    ...[...SUSPENDED, ...(wide ? [CHECKS] : [])].map((flag) => `--no-${flag}`),
    ...ENABLED.map((flag) => `--experimental-wasm-${flag}`),
  ];
  return withFlags(flags, () => new WebAssembly.Instance(new WebAssembly.Module(bytes), { host }).exports);
}

function controlAt(
  { buffer }: WebAssembly.Memory,
  control: number,
): Pick<Space, 'control' | 'ints' | 'floats'> {
  return {
    control,
    ints: new Int32Array(buffer, control, Field.localMemory / 4),
    floats: new Float64Array(buffer, control, Field.localMemory / 8),
  };
}

/** Writes a 64-bit address, of which 32-bit code reads the first half. */
export function writeAddress(ints: Int32Array, field: number, address: number): void {
  ints[field / 4] = address;
  ints[field / 4 + 1] = Math.floor(address / 2 ** 32);
}

function wholeProcess(): Space | undefined {
  if (loadKoffi() instanceof Error) return undefined;
  const type = { wide: true, pages: OWN_BYTES / 65536 };
  const body = [withNumber('i32.load', 0, withNumber('i64.load', Field.bases, i32(0)))];
  const { memory, run } = instantiate(encode({ body, imports: [] }, type, 'own'), type, {}) as {
    memory: WebAssembly.Memory;
    run: () => number;
  };
  const origin = addressOf(memory.buffer);
  const starts = new WeakMap<ArrayBufferLike, number>();
  const space = {
    ...type,
    ...controlAt(memory, 0),
    memory,
    heapStart: () => space.locate(heap().bytes),
    obtain(byteLength: number): Reachable {
      const ints = new Int32Array(byteLength / 4);
      return { address: space.locate(ints), ints };
    },
    locate(array: NumberArray): number {
      const offset = heapOffset(array);
      if (offset >= 0) return heap().address - origin + offset;
      if (array.length === 0) return 0;
      const { buffer, byteOffset } = array;
      let start = starts.get(buffer);
      if (start === undefined) starts.set(buffer, (start = addressOf(array) - byteOffset - origin));
      return start + byteOffset;
    },
  };
  const outside = Int32Array.of(1);
  writeAddress(space.ints, Field.bases, space.locate(outside));
  try {
    return run() === outside[0] ? space : undefined;
  } catch {
    return undefined;
  }
}

function heapOnly(): Space {
  const { memory } = heap();
  return {
    wide: false,
    pages: HEAP_PAGES,
    ...controlAt(memory, reserve(OWN_BYTES)),
    memory,
    heapStart: () => 0,
    obtain(byteLength, previous) {
      const address = reserve(byteLength);
      if (previous) release(previous.address, previous.ints.byteLength);
      return { address, ints: new Int32Array(memory.buffer, address, byteLength / 4) };
    },
    locate(array) {
      const offset = heapOffset(array);
      return offset < 0 ? undefined : offset;
    },
  };
}

let current: Space | undefined;

export function space(): Space {
  return (current ??= wholeProcess() ?? heapOnly());
}
