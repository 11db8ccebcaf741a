// Gives a kernel the addresses of its arrays, and copies those that it cannot reach through the heap.
//
// What has been copied in is copied out before the event loop turns, so that no write by other code is undone.
import { release, reserve } from '../../system/alloc.ts';
import { heap } from '../../system/heap.ts';
import type { NumberArray } from '../../system/typed-array.ts';
import type { Launch } from '../device.ts';
import { checkLength } from '../faults.ts';
import type { Compiled } from '../language/compile.ts';
import type { KernelArray } from '../language/ir.ts';
import { wholeOf } from '../parts.ts';
import { HeapMemory } from './heap-memory.ts';
import type { Instance } from './instance.ts';
import { space } from './space.ts';

/** Up to this, copying a whole array is quicker than working out which part of it the kernel can touch. */
const SMALL_BYTES = 32 << 10;

/** The bytes of a buffer that one array needs, or several that overlap. */
export interface Copy {
  readonly buffer: ArrayBufferLike;
  start: number;
  end: number;
  written: boolean;
  readonly members: { slot: number; byteOffset: number }[];
  address: number;
}

/** Gives the copies that it has made, which `copyOut` ends. */
export function placeArrays(compiled: Compiled, instance: Instance, launch: Launch): Copy[] | undefined {
  let copies: Copy[] | undefined;
  for (const array of instance.arrays) {
    const given = launch.arrays[array.slot];
    const view = given instanceof HeapMemory ? given.array : (given as NumberArray);
    checkLength(launch, array, view);
    const address = space().locate(view);
    if (address === undefined) merge((copies ??= []), copyOf(compiled, launch, array, view));
    else instance.setBase(array.slot, address);
  }
  if (copies) copyIn(copies, instance);
  return copies;
}

function copyOf(compiled: Compiled, launch: Launch, array: KernelArray, view: NumberArray): Copy {
  const { slot, written, element, table } = array;
  const { buffer, byteOffset, length } = view;
  const { start, end } =
    view.byteLength > SMALL_BYTES && !table
      ? compiled.footprints().window(slot, length, wholeOf(launch.extent), launch.inputs)
      : { start: 0, end: length };
  return {
    buffer,
    start: byteOffset + start * element.bytes,
    end: byteOffset + end * element.bytes,
    written,
    members: [{ slot, byteOffset }],
    address: 0,
  };
}

function merge(copies: Copy[], copy: Copy): void {
  const at = copies.findIndex(
    ({ buffer, start, end }) => buffer === copy.buffer && start < copy.end && copy.start < end,
  );
  if (at < 0) return void copies.push(copy);
  const [other] = copies.splice(at, 1);
  copy.start = Math.min(copy.start, other.start);
  copy.end = Math.max(copy.end, other.end);
  copy.written ||= other.written;
  copy.members.push(...other.members);
  merge(copies, copy);
}

export function bytesIn(copies: Copy[]): number {
  return copies.reduce((sum, { start, end }) => sum + end - start, 0);
}

function copyIn(copies: Copy[], instance: Instance): void {
  let address = reserve(bytesIn(copies));
  for (const copy of copies) {
    const { buffer, start, end, members } = copy;
    heap().bytes.set(new Uint8Array(buffer, start, end - start), (copy.address = address));
    for (const { slot, byteOffset } of members) instance.setBase(slot, address + byteOffset - start);
    address += end - start;
  }
}

export function copyOut(copies: Copy[]): void {
  for (const { buffer, start, end, written, address } of copies) {
    if (written) new Uint8Array(buffer, start).set(heap().bytes.subarray(address, address + end - start));
  }
  release(copies[0].address, bytesIn(copies));
}
