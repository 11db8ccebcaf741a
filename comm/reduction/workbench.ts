// Where large arrays are reduced, block by block. A block that the loops cannot reach is staged
// on the bench first, and partial results stay there, in cache, until they are stored.
import { loadElementwise } from '../../kernels/library/elementwise.ts';
import { heapOffset, reserve } from '../../system/alloc.ts';
import { heap } from '../../system/heap.ts';
import { whyNoLibc } from '../../system/libc.ts';
import { log } from '../../system/log.ts';
import { addressOf } from '../../system/mapping.ts';
import { bytesOf, type TypedArray } from '../../system/typed-array.ts';
import { until, type Steps } from '../engine/request.ts';
import type { PeerMemory } from '../lanes/peer-memory.ts';
import { STORAGE } from '../values/parcel.ts';
import { messageOf } from '../values/show.ts';
import { elementLoop, OPERATORS, type ElementLoop, type ElementOperator } from './operators.ts';
import { AddressedRegion, Site, ViewedRegion, type Region } from './region.ts';

/** Blocks stay in a core's own cache, and are long enough to repay the JavaScript between them. */
export const BLOCK_BYTES = 128 * 1024;
/** One for each level of the tree. The odd spacing keeps slots from sharing cache sets. */
const SLOTS = 20;
const SLOT_BYTES = BLOCK_BYTES + 1088;
const HAS_KERNELS = STORAGE.map(({ name }) => !name.startsWith('Big'));

/** `out = a op b` on `count` elements at byte offsets of the bench. */
export type BlockLoop = (out: number, a: number, b: number, count: number) => void;

export class Workbench {
  readonly bytes: Uint8Array;
  private readonly firstSlot: number;
  private readonly loops: (BlockLoop | undefined)[][] = OPERATORS.map(() => []);
  /** Absent when there is no heap, and the bench is ordinary memory. */
  private readonly kernels: Awaited<ReturnType<typeof loadElementwise>> | undefined;
  private readonly kernelsTakeAddresses: boolean;
  readonly isInHeap: boolean;
  /** 0 without libc. */
  readonly address: number;

  constructor(kernels: Workbench['kernels'], kernelsTakeAddresses: boolean) {
    this.kernelsTakeAddresses = kernelsTakeAddresses;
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
    if (this.kernels && HAS_KERNELS[type]) {
      return this.kernels(OPERATORS[code] as ElementOperator, Type as never);
    }
    const loop = elementLoop(code, type);
    const size = Type.BYTES_PER_ELEMENT;
    const all = new Type(this.bytes.buffer as ArrayBuffer);
    return (out, a, b, count) => loop(all, out / size, all, a / size, all, b / size, count);
  }

  /** The kernel as a loop on arrays, if it can reach them where they lie. */
  elementLoop(code: number, type: number): ElementLoop | undefined {
    if (this.furthest(type) === Site.Bench) return undefined;
    const loop = this.loop(code, type);
    const size = STORAGE[type].BYTES_PER_ELEMENT;
    const offsetOf = (array: TypedArray, at: number): number => addressOf(array) - this.address + at * size;
    return (out, outAt, a, aAt, b, bAt, count) =>
      loop(offsetOf(out, outAt), offsetOf(a, aAt), offsetOf(b, bAt), count);
  }

  /** The furthest site that the loops for that type reach. */
  furthest(type: number): number {
    return this.kernelsTakeAddresses && HAS_KERNELS[type] ? Site.Addressed : Site.Bench;
  }

  /** An array of this rank, from byte `skipped`. */
  own(array: TypedArray, skipped = 0): Region {
    const { address } = this;
    if (address === 0) return new ViewedRegion(this.bytes, bytesOf(array).subarray(skipped));
    const offset = this.isInHeap ? heapOffset(array) : -1;
    if (offset >= 0) return new AddressedRegion(address, Site.Bench, offset + skipped, array);
    return new AddressedRegion(address, Site.Addressed, addressOf(array) + skipped - address, array);
  }

  /** From an offset in the heap of a same-host peer. */
  theirs(memory: PeerMemory, offset: number): Region {
    return new AddressedRegion(this.address, Site.Addressed, memory.heapAddress + offset - this.address);
  }
}

let bench: Workbench | undefined;
let opening: Promise<Workbench> | undefined;
let onWait: ((change: 1 | -1) => void) | undefined;

export function workbenchIfOpen(): Workbench | undefined {
  return bench;
}

/** `listener` is told as each call begins and ends a wait for the kernels, which is no wait for a message. */
export function watchOpening(listener: (change: 1 | -1) => void): void {
  onWait = listener;
}

export function* openWorkbench(): Steps<Workbench> {
  if (bench) return bench;
  onWait?.(1);
  const opened = yield* until(startOpening());
  onWait?.(-1);
  return opened;
}

export function startOpening(): Promise<Workbench> {
  return (opening ??= createWorkbench().then((created) => (bench = created)));
}

async function createWorkbench(): Promise<Workbench> {
  try {
    const { space } = await import('../../kernels/wasm/space.ts');
    return new Workbench(await loadElementwise(), space().wide);
  } catch (error) {
    log('info', { reason: messageOf(error) }, 'reductions run as JavaScript loops');
    return new Workbench(undefined, false);
  }
}
