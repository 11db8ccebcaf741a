// What several kernels need.
//
// Kernels here are made for a number of dimensions, and index with `Math.imul` and `| 0`, which keeps indices
// in integer registers. A short `for` loop is unrolled, so `while` stands where compiling that would take
// longer than it saves.
import { helper, kernel } from 'tsmpi';
import type { Coordinates } from './points.ts';

/** With this, a kernel works in the precision of its arrays. */
export const precision = 'f32';

export const fill = kernel((item, array: Coordinates | Int32Array, value: number) => {
  array[item.globalId] = value;
});

export function createSquaredDistance(dims: number) {
  return helper(
    (all: Coordinates, row: number, centres: Coordinates, centre: number) => {
      const point = Math.imul(row, dims);
      const at = Math.imul(centre, dims);
      let total = 0;
      let axis = -1;
      while (++axis < dims) {
        const difference = all[(point + axis) | 0] - centres[(at + axis) | 0];
        total += difference * difference;
      }
      return total;
    },
    { uses: () => [dims] },
  );
}
