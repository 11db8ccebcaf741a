// The rules for `into`, the array that a caller gives to receive a result.
import { INLINE_BYTES, type TypedArray } from '../../system/typed-array.ts';
import {
  arrayCode,
  copyInto,
  describe,
  elementCode,
  privateCopy,
  unpack,
  unpackCopy,
  type Parcel,
} from './parcel.ts';

/** Whether `length` elements of that type can go into `into` from element `at`. */
export function fits(into: TypedArray, at: number, type: number, length: number): boolean {
  return elementCode(arrayCode(into)) === elementCode(type) && at + length <= into.length;
}

export function misfit(into: unknown, type: number, length: number): Error {
  const intoType = arrayCode(into);
  if (intoType < 0) return new TypeError('`into` must be a typed array');
  const given = describe(intoType, (into as TypedArray).length);
  return elementCode(intoType) === elementCode(type)
    ? new RangeError(`\`into\` is too short: it is ${given}, and the result is ${describe(type, length)}`)
    : new TypeError(
        `\`into\` is of another type: it is ${given}, and the result is ${describe(type, length)}`,
      );
}

export function filled(into: TypedArray, length: number): TypedArray {
  return length === into.length ? into : into.subarray(0, length);
}

export function placeInto(into: TypedArray, { type, array }: Parcel): TypedArray {
  if (!fits(into, 0, type, array.length)) throw misfit(into, type, array.length);
  copyInto(into, array, 0);
  return filled(into, array.length);
}

export function mayOverlap(input: TypedArray, into: TypedArray): boolean {
  if (input.byteLength <= INLINE_BYTES) return true;
  return (
    input.buffer === into.buffer &&
    input.byteOffset < into.byteOffset + into.byteLength &&
    into.byteOffset < input.byteOffset + input.byteLength
  );
}

/** `input`, or a copy of it if writing to `into` could change it. */
export function apartFrom(into: TypedArray | undefined, input: Parcel): Parcel {
  const { type, array } = input;
  return into && mayOverlap(array, into) ? { type, array: privateCopy(type, array) } : input;
}

/** The same, for element-wise work, which is safe on the very same elements. */
export function apartFromOrSame(into: TypedArray | undefined, input: Parcel): Parcel {
  const { array } = input;
  if (!into || into === array) return input;
  const isSame = array.byteLength > INLINE_BYTES && into.byteOffset === array.byteOffset;
  return isSame ? input : apartFrom(into, input);
}

/** The caller's result from a parcel that was received, perhaps already in `into`, or that `isCallers` own. */
export function resultOf(parcel: Parcel, into: TypedArray | undefined, isCallers: boolean): unknown {
  if (into === undefined) return isCallers ? unpackCopy(parcel) : unpack(parcel);
  const { type, array } = parcel;
  if (array === into) return into;
  // Whatever was received and fits has gone straight into `into`.
  return !isCallers && fits(into, 0, type, array.length)
    ? filled(into, array.length)
    : placeInto(into, parcel);
}
