// Copies of a few elements. A loop beats `set`, and beats making the view that `set` needs several times over.
import { specialise } from '../../system/specialise.ts';
import type { ArrayType, TypedArray } from '../../system/typed-array.ts';
import { STORAGE } from './parcel.ts';

/** Copies `count` elements. The ranges must not overlap. `buffer` is the source's, if that starts at 0. */
export type Copier = (
  target: TypedArray,
  at: number,
  source: TypedArray,
  from: number,
  count: number,
  buffer?: ArrayBuffer,
) => void;

const copiers: (Copier | undefined)[] = STORAGE.map(() => undefined);

/** The copier for the arrays of a parcel code. */
export function copier(type: number): Copier {
  return (copiers[type] ??= specialise(createCopier, STORAGE[type], STORAGE[type].name));
}

function createCopier(Type: ArrayType): Copier {
  const elementBytes = Type.BYTES_PER_ELEMENT;
  return (target, at, source, from, count, buffer) => {
    const isWhole = count === source.length;
    if (count <= (isWhole ? 8 : 32)) {
      let index = 0;
      // A NaN may lose bits on its way through a variable.
      for (let value; index < count && (value = source[from + index]) === value; index++) {
        target[at + index] = value;
      }
      if (index === count) return;
    }
    const range = isWhole
      ? source
      : buffer === undefined
        ? source.subarray(from, from + count)
        : new Type(buffer, from * elementBytes, count);
    (target as Uint8Array).set(range as Uint8Array, at);
  };
}
