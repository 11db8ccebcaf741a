// Where large arrays are reduced, block by block. SIMD kernels see only the heap, so a block from anywhere
// else is staged there first, and stays in cache until it is stored.
import { loadElementwise } from '../../kernels/library/elementwise.ts';
import { heapOffset, reserve } from '../../system/alloc.ts';
import { copyMemory } from '../../system/copy.ts';
import { heap } from '../../system/heap.ts';
import { whyNoLibc } from '../../system/libc.ts';
import { log } from '../../system/log.ts';
import { addressOf } from '../../system/mapping.ts';
import { bytesOf, type TypedArray } from '../../system/typed-array.ts';
import { until, type Steps } from '../engine/request.ts';
import type { PeerMemory } from '../lanes/peer-memory.ts';
import { STORAGE } from '../values/parcel.ts';
import { messageOf } from '../values/show.ts';
import { elementLoop, OPERATORS, type ElementOperator } from './operators.ts';

/** Blocks stay in the first-level cache. */
export const BLOCK_BYTES = 8 * 1024;
/** One for each level of the tree. The odd spacing keeps slots from sharing cache sets. */
const SLOTS = 20;
const SLOT_BYTES = BLOCK_BYTES + 1088;

/** `out = a op b` on `count` elements at byte offsets of the bench. */
export type BlockLoop = (out: number, a: number, b: number, count: number) => void;

/** An array that blocks are loaded from and stored to. */
export interface Region {
  /** Its offset on the bench, or -1 when its blocks must be staged. */
  readonly offset: number;
  /** Copies the block at `at` to that offset of the bench, or from it. */
  load(to: number, at: number, byteLength: number): void;
  store(from: number, at: number, byteLength: number): void;
}

export class Workbench {
  readonly bytes: Uint8Array;
  private readonly firstSlot: number;
  private readonly loops: (BlockLoop | undefined)[][] = OPERATORS.map(() => []);
  /** Absent when there is no heap, and the bench is ordinary memory. */
  private readonly kernels: Awaited<ReturnType<typeof loadElementwise>> | undefined;
  readonly isInHeap: boolean;
  /** 0 without libc. */
  private readonly address: number;

  constructor(kernels: Workbench['kernels']) {
    this.kernels = kernels;
    this.firstSlot = kernels ? reserve(SLOTS * SLOT_BYTES) : 0;
    this.bytes = kernels ? heap().bytes : new Uint8Array(SLOTS * SLOT_BYTES);
    this.isInHeap = kernels !== undefined;
    this.address = whyNoLibc() ? 0 : addressOf(this.bytes);
  }

  slot(index: number): number {
    return this.firstSlot + index * SLOT_BYTES;
  }

  loop(code: number, type: number): BlockLoop {
    return (this.loops[code][type] ??= this.createLoop(code, type));
  }

  private createLoop(code: number, type: number): BlockLoop {
    const Type = STORAGE[type];
    if (this.kernels && !Type.name.startsWith('Big')) {
      return this.kernels(OPERATORS[code] as ElementOperator, Type as never);
    }
    const loop = elementLoop(code, type);
    const size = Type.BYTES_PER_ELEMENT;
    const all = new Type(this.bytes.buffer as ArrayBuffer);
    return (out, a, b, count) => loop(all, out / size, all, a / size, all, b / size, count);
  }

  /** An array of this rank, from byte `skipped`. */
  own(array: TypedArray, skipped = 0): Region {
    if (this.address === 0) return new ViewedRegion(this.bytes, bytesOf(array).subarray(skipped));
    const offset = this.isInHeap ? heapOffset(array) : -1;
    if (offset >= 0) return this.at(offset + skipped, array);
    return new AddressedRegion(this.address, addressOf(array) + skipped, -1, array);
  }

  at(offset: number, array?: TypedArray): Region {
    return new AddressedRegion(this.address, this.address + offset, offset, array);
  }

  /** From an offset in the heap of a same-host peer. */
  theirs(memory: PeerMemory, offset: number): Region {
    return new AddressedRegion(this.address, memory.heapAddress + offset, -1);
  }
}

class AddressedRegion implements Region {
  readonly offset: number;
  /** Held so that the memory at the address is not collected. */
  readonly array: TypedArray | undefined;
  private readonly benchAddress: number;
  private readonly address: number;

  constructor(benchAddress: number, address: number, offset: number, array?: TypedArray) {
    this.array = array;
    this.benchAddress = benchAddress;
    this.address = address;
    this.offset = offset;
  }

  load(to: number, at: number, byteLength: number): void {
    copyMemory(this.benchAddress + to, this.address + at, byteLength);
  }

  store(from: number, at: number, byteLength: number): void {
    if (this.benchAddress + from !== this.address + at)
      copyMemory(this.address + at, this.benchAddress + from, byteLength);
  }
}

/** For want of libc. */
class ViewedRegion implements Region {
  readonly offset = -1;
  private readonly bench: Uint8Array;
  private readonly bytes: Uint8Array;

  constructor(bench: Uint8Array, bytes: Uint8Array) {
    this.bench = bench;
    this.bytes = bytes;
  }

  load(to: number, at: number, byteLength: number): void {
    this.bench.set(this.bytes.subarray(at, at + byteLength), to);
  }

  store(from: number, at: number, byteLength: number): void {
    this.bytes.set(this.bench.subarray(from, from + byteLength), at);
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
