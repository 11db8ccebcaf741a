// The arrays of a large reduction, as the workbench sees them.
import { copyMemory } from '../../system/copy.ts';
import type { TypedArray } from '../../system/typed-array.ts';

/** Which loops can work on a region where it lies: all, those that take any address, or none. */
export const Site = { Bench: 0, Addressed: 1, Apart: 2 } as const;

export interface Region {
  readonly site: number;
  /** Its first byte, counted from the bench's. */
  readonly offset: number;
  /** Copies the block at `at` to that offset from the bench, or from it. */
  load(to: number, at: number, byteLength: number): void;
  store(from: number, at: number, byteLength: number): void;
}

export class AddressedRegion implements Region {
  readonly site: number;
  readonly offset: number;
  /** Held so that the memory is not collected. */
  readonly array: TypedArray | undefined;
  private readonly benchAddress: number;

  constructor(benchAddress: number, site: number, offset: number, array?: TypedArray) {
    this.site = site;
    this.offset = offset;
    this.array = array;
    this.benchAddress = benchAddress;
  }

  load(to: number, at: number, byteLength: number): void {
    copyMemory(this.benchAddress + to, this.benchAddress + this.offset + at, byteLength);
  }

  store(from: number, at: number, byteLength: number): void {
    const to = this.offset + at;
    if (from !== to) copyMemory(this.benchAddress + to, this.benchAddress + from, byteLength);
  }
}

/** For want of libc. */
export class ViewedRegion implements Region {
  readonly site = Site.Apart;
  readonly offset = 0;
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
