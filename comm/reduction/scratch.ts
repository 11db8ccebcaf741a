// Arrays that reductions receive into, kept from call to call: a new one costs more than a small message.
import type { TypedArray } from '../../system/typed-array.ts';
import { newArray, STORAGE } from '../values/parcel.ts';

const KEPT_PER_TYPE = 4;
const KEPT_BYTES = 32 * 1024 * 1024;

const kept: TypedArray[][] = STORAGE.map(() => []);

/** An array of exactly that length, with anything in it. */
export function borrow(type: number, length: number): TypedArray {
  const arrays = kept[type];
  for (let index = arrays.length - 1; index >= 0; index--) {
    const array = arrays[index];
    if (array.length !== length) continue;
    arrays[index] = arrays[arrays.length - 1];
    arrays.pop();
    return array;
  }
  return newArray(type, length);
}

export function giveBack(type: number, array: TypedArray): void {
  if (array.byteLength <= KEPT_BYTES && kept[type].push(array) > KEPT_PER_TYPE) kept[type].shift();
}
