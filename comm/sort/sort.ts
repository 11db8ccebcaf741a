// The distributed sort. Each rank gets back as many elements as it gave, and equal keys keep their order.
import { isTypedArray, typeOf, type NumberArray, type TypedArray } from '../../system/typed-array.ts';
import type { Communicator } from '../communicator.ts';
import { naturalOrder, sortByComparison, type Compare } from './by-comparison.ts';
import { sortByCounting } from './by-counting.ts';
import { sortByRadix, type Values } from './by-radix.ts';
import { sortFew } from './local-sort.ts';

/** Rows are counted, and their words addressed, in 32-bit integers. */
const MOST_PER_RANK = 2 ** 30;

/** Up to this many keys in all, it is quickest for every rank to sort them all. */
const MOST_GATHERED = 1 << 14;

export type Sortable = TypedArray | readonly unknown[];

export async function sort<T extends Sortable>(
  comm: Communicator,
  data: T,
  { compare }: { compare?: Compare<T[number]> } = {},
): Promise<T> {
  const kind = describe('sort', 'data', data);
  if (compare !== undefined && typeof compare !== 'function') {
    throw new TypeError(`sort: compare must be a function, not ${typeof compare}`);
  }
  const { offsets, numeric } = await agree(comm, `sort of ${kind}${compare ? ' with compare' : ''}`, data);
  const total = offsets[comm.size];
  if (total === 0) return like(data, []);
  if (compare || !numeric) {
    return like(data, await sortByComparison<T[number]>(comm, offsets, [...data], compare ?? naturalOrder));
  }
  const keys = toTyped(data);
  if (total <= MOST_GATHERED) {
    const all = await comm.allgather(keys, { into: new (typeOf(keys))(total) });
    return like(data, sortFew(all).slice(offsets[comm.rank], offsets[comm.rank + 1]));
  }
  const countable = keys.BYTES_PER_ELEMENT <= 2 && total >= 256 ** keys.BYTES_PER_ELEMENT / 8;
  if (countable) return like(data, await sortByCounting(comm, offsets, keys as NumberArray));
  return like(data, (await sortByRadix(comm, offsets, keys)).keys);
}

export async function sortByKey<K extends Sortable, V extends Sortable>(
  comm: Communicator,
  keys: K,
  values: V,
): Promise<{ keys: K; values: V }> {
  const kinds = `${describe('sortByKey', 'keys', keys)} and ${describe('sortByKey', 'values', values)}`;
  if (keys.length !== values.length) {
    throw new RangeError(`sortByKey: there are ${keys.length} keys but ${values.length} values`);
  }
  const { offsets, numeric } = await agree(comm, `sortByKey of ${kinds}`, keys);
  if (offsets[comm.size] === 0) return { keys: like(keys, []), values: like(values, []) };
  if (numeric) {
    const sorted = await sortByRadix(comm, offsets, toTyped(keys), values as Values);
    return { keys: like(keys, sorted.keys), values: sorted.values as V };
  }
  const pairs = Array.from<unknown, unknown[]>(keys, (key, i) => [key, values[i]]);
  const sorted = await sortByComparison(comm, offsets, pairs, (a, b) => naturalOrder(a[0], b[0]));
  const column = (i: number): unknown[] => sorted.map((pair) => pair[i]);
  return { keys: like(keys, column(0)), values: like(values, column(1)) };
}

function describe(call: string, name: string, array: unknown): string {
  if (!isTypedArray(array) && !Array.isArray(array)) {
    throw new TypeError(`${call}: ${name} must be a typed array or an array, not ${typeof array}`);
  }
  if (array.length > MOST_PER_RANK) {
    throw new RangeError(`${call}: a rank can sort ${MOST_PER_RANK} elements, not ${array.length}`);
  }
  return isTypedArray(array) ? typeOf(array).name : 'Array';
}

/** Where each rank's keys start among all, and whether all ranks' keys can be sorted as typed arrays. */
async function agree(
  comm: Communicator,
  call: string,
  keys: Sortable,
): Promise<{ offsets: number[]; numeric: boolean }> {
  const numeric = isTypedArray(keys) || keys.findIndex((key) => typeof key !== 'number') < 0;
  const all = await comm.allgather({ call, length: keys.length, numeric });
  const other = all.findIndex((rank) => rank.call !== all[0].call);
  if (other >= 0) {
    comm.abort(
      1,
      `ranks disagree: rank 0 called ${all[0].call}, but rank ${other} called ${all[other].call}`,
    );
  }
  const offsets = [0];
  for (const { length } of all) offsets.push(offsets.at(-1)! + length);
  return { offsets, numeric: all.every((rank) => rank.numeric) };
}

function toTyped(numeric: Sortable): TypedArray {
  return isTypedArray(numeric) ? numeric : new Float64Array(numeric as number[]);
}

/** `elements` as the same kind of array as `model`. */
function like<T extends Sortable>(model: T, elements: Sortable): T {
  if (isTypedArray(model) === isTypedArray(elements)) return elements as T;
  if (!isTypedArray(model)) return Array.from<unknown>(elements) as Sortable as T;
  const array = new (typeOf<TypedArray>(model))(elements.length);
  array.set(elements as never);
  return array as T;
}
