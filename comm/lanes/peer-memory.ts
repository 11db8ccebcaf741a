// A same-host peer's memory. A location is where an array lies in its owner: negative for an offset in the
// heap, which peers have mapped; positive for an address, which takes a system call; 0 when out of reach.
import { heapOffset } from '../../system/alloc.ts';
import { countTransfer } from '../../system/bulk.ts';
import { copyMemory, copyWithProcess } from '../../system/copy.ts';
import { heap } from '../../system/heap.ts';
import { addressOf, viewAt } from '../../system/mapping.ts';
import type { TypedArray } from '../../system/typed-array.ts';
import type { RingLane } from './ring.ts';

/** What every rank of a host can do with every other, as they agreed at `init`. */
export interface HostAbilities {
  mapsHeaps: boolean;
  copiesProcesses: boolean;
}

/** How long the launcher gets to report a dead peer, before this rank reports the failed copy. */
const GRACE_MS = 3000;

export class PeerMemory {
  readonly mapsHeap: boolean;
  readonly copiesProcess: boolean;
  /** Where its heap lies in this process. */
  readonly heapAddress: number;
  readonly ring: RingLane;
  private readonly pid: number;
  private readonly fail: (message: string) => never;
  private lastTicket = 0;

  constructor(
    host: HostAbilities,
    pid: number,
    heapAddress: number,
    ring: RingLane,
    fail: (message: string) => never,
  ) {
    this.copiesProcess = host.copiesProcesses;
    this.mapsHeap = host.mapsHeaps;
    this.pid = pid;
    this.heapAddress = heapAddress;
    this.ring = ring;
    this.fail = fail;
  }

  /** The location of an array of this rank. */
  locate(array: TypedArray): number {
    const offset = this.mapsHeap ? heapOffset(array) : -1;
    if (offset >= 0) return -offset;
    if (!this.copiesProcess) return 0;
    countTransfer(array);
    return addressOf(array);
  }

  /** The address of a location in this rank. The array is needed only when it is out of the peer's reach. */
  ownAddress(location: number, array?: TypedArray): number {
    return location < 0 ? heap().address - location : location || addressOf(array!);
  }

  /** The bytes at a location in the peer's heap, which the peer must keep for as long as they are used. */
  view(location: number, byteLength: number): ArrayBuffer {
    return viewAt(this.heapAddress - location, byteLength);
  }

  /** Copies bytes from `offset` in the peer's array to the same offset from an address here. */
  read(address: number, location: number, offset: number, byteLength: number): void {
    if (location < 0) copyMemory(address + offset, this.heapAddress - location + offset, byteLength);
    else this.copy('read', address + offset, location + offset, byteLength);
  }

  write(location: number, address: number, offset: number, byteLength: number): void {
    if (location < 0) copyMemory(this.heapAddress - location + offset, address + offset, byteLength);
    else this.copy('write', address + offset, location + offset, byteLength);
  }

  /** A ticket stands for some work that goes to whichever of the two ranks takes it first. */
  issueTicket(): number {
    this.lastTicket = (this.lastTicket % 0x3fffffff) + 1;
    this.ring.inbound.setTicket(this.lastTicket);
    return this.lastTicket;
  }

  takeOwnTicket(): boolean {
    return this.ring.inbound.takeTicket(this.lastTicket);
  }

  takeTheirTicket(ticket: number): boolean {
    return this.ring.outbound.takeTicket(ticket);
  }

  private copy(direction: 'read' | 'write', local: number, remote: number, byteLength: number): void {
    try {
      copyWithProcess(direction, this.pid, local, remote, byteLength);
    } catch (error) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, GRACE_MS);
      this.fail((error as Error).message);
    }
  }
}
