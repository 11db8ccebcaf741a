// Where large arrays are reduced, block by block. SIMD kernels see only the heap, so a block from anywhere
// else is staged there first, and stays in cache until it is stored.
import { loadElementwise } from '../../kernels/library/elementwise.ts';
import { heapOffset, reserve } from '../../system/alloc.ts';
import { heap } from '../../system/heap.ts';
import { log } from '../../system/log.ts';
import { addressOf } from '../../system/mapping.ts';
import type { TypedArray } from '../../system/typed-array.ts';
import { until, type Steps } from '../engine/request.ts';
import type { PeerMemory } from '../lanes/peer-memory.ts';
import { ELEMENT_BYTES, STORAGE } from '../values/parcel.ts';
import { messageOf } from '../values/show.ts';
import { elementLoop, OPERATORS, type ElementOperator } from './operators.ts';

/** Blocks stay in the first-level cache, unless each costs a system call. */
const BLOCK_BYTES = 16 * 1024;
const LONG_BLOCK_BYTES = 128 * 1024;
/** One for each level of the tree. The odd spacing keeps slots from sharing cache sets. */
const SLOTS = 20;
const SLOT_BYTES = LONG_BLOCK_BYTES + 1088;

/** `out = a op b` on `count` elements at byte offsets of the bench. */
export type BlockLoop = (out: number, a: number, b: number, count: number) => void;

/** An array that blocks are loaded from and stored to. */
export interface Region {
  /** Its offset on the bench, or -1 when its blocks must be staged. */
  readonly offset: number;
  readonly blockBytes: number;
  /** Copies the block at `at` to that offset of the bench, or from it. */
  load(to: number, at: number, byteLength: number): void;
  store(from: number, at: number, byteLength: number): void;
}

export class Workbench {
  readonly bytes: Uint8Array;
  private readonly firstSlot: number;
  /** Absent when there is no heap, and the bench is ordinary memory. */
  private readonly kernels: Awaited<ReturnType<typeof loadElementwise>> | undefined;
  private address = 0;

  constructor(kernels: Workbench['kernels']) {
    this.kernels = kernels;
    this.firstSlot = kernels ? reserve(SLOTS * SLOT_BYTES) : 0;
    this.bytes = kernels ? heap().bytes : new Uint8Array(SLOTS * SLOT_BYTES);
  }

  slot(index: number): number {
    return this.firstSlot + index * SLOT_BYTES;
  }

  loop(code: number, type: number): BlockLoop {
    const Type = STORAGE[type];
    if (this.kernels && !Type.name.startsWith('Big')) {
      return this.kernels(OPERATORS[code] as ElementOperator, Type as never);
    }
    const loop = elementLoop(code, type);
    const size = Type.BYTES_PER_ELEMENT;
    const all = new Type(this.bytes.buffer as ArrayBuffer);
    return (out, a, b, count) => loop(all, out / size, all, a / size, all, b / size, count);
  }

  /** An array of this rank, from element `start`. */
  own(array: TypedArray, type: number, start = 0): Region {
    const skipped = start * ELEMENT_BYTES[type];
    const offset = this.kernels ? heapOffset(array) : -1;
    return new OwnRegion(
      this.bytes,
      array.buffer,
      array.byteOffset + skipped,
      offset < 0 ? -1 : offset + skipped,
    );
  }

  /** An array of a same-host peer, from byte `skipped`. */
  theirs(memory: PeerMemory, location: number, skipped: number): Region {
    this.address ||= addressOf(this.bytes);
    return new PeerRegion(this.address, memory, location < 0 ? location - skipped : location + skipped);
  }
}

class OwnRegion implements Region {
  readonly offset: number;
  readonly blockBytes = BLOCK_BYTES;
  private readonly bench: Uint8Array;
  private readonly buffer: ArrayBufferLike;
  private readonly byteOffset: number;

  constructor(bench: Uint8Array, buffer: ArrayBufferLike, byteOffset: number, offset: number) {
    this.bench = bench;
    this.buffer = buffer;
    this.byteOffset = byteOffset;
    this.offset = offset;
  }

  load(to: number, at: number, byteLength: number): void {
    this.bench.set(new Uint8Array(this.buffer, this.byteOffset + at, byteLength), to);
  }

  store(from: number, at: number, byteLength: number): void {
    if (from === this.offset + at && this.offset >= 0) return;
    const block = new Uint8Array(this.bench.buffer, from, byteLength);
    new Uint8Array(this.buffer, this.byteOffset + at, byteLength).set(block);
  }
}

class PeerRegion implements Region {
  readonly offset = -1;
  readonly blockBytes: number;
  private readonly benchAddress: number;
  private readonly memory: PeerMemory;
  private readonly location: number;

  constructor(benchAddress: number, memory: PeerMemory, location: number) {
    this.benchAddress = benchAddress;
    this.memory = memory;
    this.location = location;
    this.blockBytes = location < 0 ? BLOCK_BYTES : LONG_BLOCK_BYTES;
  }

  load(to: number, at: number, byteLength: number): void {
    this.memory.read(this.benchAddress + to - at, this.location, at, byteLength);
  }

  store(from: number, at: number, byteLength: number): void {
    this.memory.write(this.location, this.benchAddress + from - at, at, byteLength);
  }
}

let bench: Workbench | undefined;
let opening: Promise<Workbench> | undefined;

export function* openWorkbench(): Steps<Workbench> {
  return (bench ??= yield* until((opening ??= createWorkbench())));
}

async function createWorkbench(): Promise<Workbench> {
  try {
    return new Workbench(await loadElementwise());
  } catch (error) {
    log('info', { reason: messageOf(error) }, 'reductions run as JavaScript loops');
    return new Workbench(undefined);
  }
}
