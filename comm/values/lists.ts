// Plain arrays. A long one of numbers travels as doubles, ten times quicker than any serialiser has it.
import { inspect } from 'node:util';
import { uninitialised } from '../../system/bulk.ts';

const LONG = 64;
/** From this length, `inspect` is the quickest way to the keys that are not indices. */
const INSPECTED_FROM = 400;

/** For an array with no holes. */
export function hasNamedProperties(array: unknown[]): boolean {
  // Listing the values makes no strings, as listing the keys would.
  if (array.length < INSPECTED_FROM) return Object.values(array).length > array.length;
  const shown = inspect(array, { maxArrayLength: 0, depth: 0, customInspect: false, colors: false });
  return shown !== `[ ... ${array.length} more items ]`;
}

/** The elements of a long array that holds numbers and nothing else. */
export function numbersOf(value: unknown): Float64Array | undefined {
  if (!Array.isArray(value) || value.length < LONG || typeof value[0] !== 'number') return undefined;
  if (Object.getPrototypeOf(value) !== Array.prototype || typeof value.at(-1) !== 'number') return undefined;
  const numbers = new Float64Array(uninitialised(8 * value.length));
  for (let index = 0; index < numbers.length; index++) {
    const item: unknown = value[index];
    if (typeof item !== 'number') return undefined;
    numbers[index] = item;
  }
  return hasNamedProperties(value) ? undefined : numbers;
}

export function listOf(numbers: Float64Array, start: number, end: number): number[] {
  const list = new Array<number>(end - start);
  for (let index = start; index < end; index++) list[index - start] = numbers[index];
  return list;
}
