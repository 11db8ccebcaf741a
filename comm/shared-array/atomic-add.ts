import { typeOf, type TypedArray } from '../../system/typed-array.ts';

const BITS = { 1: Uint8Array, 4: Int32Array, 8: BigInt64Array };
const before = new ArrayBuffer(8);

/** Adds to an element that other processes may be adding to, and gives its old value. */
export function atomicAdd(array: TypedArray, index: number, value: number | bigint): number | bigint {
  const Type = typeOf(array);
  if (!/Float|Clamped/.test(Type.name)) return Atomics.add(array as Int32Array, index, value as number);
  // `Atomics` takes neither of these, so swap their bits.
  const Bits = BITS[Type.BYTES_PER_ELEMENT as keyof typeof BITS] as typeof Int32Array;
  const bits = new Bits(array.buffer, array.byteOffset, array.length);
  const scratchBits = new Bits(before);
  const scratch = new Type(before) as Float64Array;
  for (;;) {
    const oldBits = (scratchBits[0] = Atomics.load(bits, index));
    const old = scratch[0];
    scratch[0] = old + (value as number);
    if (Atomics.compareExchange(bits, index, oldBits, scratchBits[0]) === oldBits) return old;
  }
}
