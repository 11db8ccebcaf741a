// Sorts 8-bit and 16-bit elements by counting each value. Only the counts travel.
import { bulkArray } from '../../system/bulk.ts';
import { typeOf, type NumberArray } from '../../system/typed-array.ts';
import type { Communicator } from '../communicator.ts';
import { BLOCK, workspace } from './workspace.ts';

const countValues = createCounter();

export async function sortByCounting<T extends NumberArray>(
  comm: Communicator,
  offsets: number[],
  data: T,
): Promise<T> {
  const Type = typeOf(data);
  const values = 256 ** Type.BYTES_PER_ELEMENT;
  const least = Type.name.startsWith('Int') ? -values / 2 : 0;
  const counts = await comm.allreduce(countValues(data, least, values), 'sum');
  const sorted = bulkArray(Type, data.length);
  for (let value = 0, end = -offsets[comm.rank]; end < sorted.length; value++) {
    const start = Math.max(0, end);
    end += counts[value];
    if (end > start) sorted.fill(least + value, start, end);
  }
  return sorted;
}

function createCounter(): (data: NumberArray, least: number, values: number) => Float64Array {
  const { source } = workspace;
  const counts = new Float64Array(1 << 16);

  function count(rows: number, least: number): void {
    for (let i = 0; i < rows; i++) counts[source[i] - least]++;
  }

  return (data, least, values) => {
    counts.fill(0, 0, values);
    for (let at = 0; at < data.length; at += BLOCK) {
      const block = data.subarray(at, at + BLOCK);
      source.set(block);
      count(block.length, least);
    }
    return counts.slice(0, values);
  };
}
