// What several kernels need. Helpers are made for a number of dimensions, so that their loops have a
// constant length. They index with `Math.imul` and `| 0`, which keeps the indices in integer registers.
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
      const first = all[point] - centres[at];
      let total = first * first;
      for (let axis = 1; axis < dims; axis++) {
        const difference = all[(point + axis) | 0] - centres[(at + axis) | 0];
        total += difference * difference;
      }
      return total;
    },
    { uses: () => [dims] },
  );
}
