import type { TypedArray } from '../../system/typed-array.ts';
import { arrayCode, STORAGE } from '../values/parcel.ts';

const BITS = { 1: Uint8Array, 4: Int32Array, 8: BigInt64Array };
const scratch = new ArrayBuffer(8);

/** For the types that `Atomics` does not take, a scratch element and its bits. */
const SWAPPED = STORAGE.map((Type) => {
  if (!/Float|Clamped/.test(Type.name)) return undefined;
  const Bits = BITS[Type.BYTES_PER_ELEMENT as keyof typeof BITS] as typeof Int32Array;
  return { Bits, bits: new Bits(scratch), element: new Type(scratch) as Float64Array };
});

/** Adds to an element that other processes may be adding to, and gives its old value. */
export function atomicAdd(array: TypedArray, index: number, value: number | bigint): number | bigint {
  const swapped = SWAPPED[arrayCode(array)];
  if (swapped === undefined) return Atomics.add(array as Int32Array, index, value as number);
  const { Bits, bits, element } = swapped;
  const shared = new Bits(array.buffer, array.byteOffset, array.length);
  for (;;) {
    const oldBits = (bits[0] = Atomics.load(shared, index));
    const old = element[0];
    element[0] = old + (value as number);
    if (Atomics.compareExchange(shared, index, oldBits, bits[0]) === oldBits) return old;
  }
}
