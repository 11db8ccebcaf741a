// What all the kernels do with a point. The helpers are made for a number of dimensions, so that their
// loops have a constant length.
import { helper, kernel } from 'tsmpi';
import type { Coordinates } from './points.ts';

/** With this, a kernel works in the precision of its arrays. */
export const precision = 'f32';

export const fill = kernel((item, array: Coordinates | Int32Array, value: number) => {
  array[item.globalId] = value;
});

export function createGeometry(dims: number) {
  /** Copies a row to a private array, where the work-items' coordinates lie side by side. */
  const load = helper(
    (point: Coordinates, rows: Coordinates, row: number) => {
      for (let axis = 0; axis < dims; axis++) point[axis] = rows[row * dims + axis];
    },
    { uses: () => [dims] },
  );

  const squaredDistance = helper(
    (point: Coordinates, centres: Coordinates, centre: number) => {
      const first = point[0] - centres[centre * dims];
      let total = first * first;
      for (let axis = 1; axis < dims; axis++) {
        const difference = point[axis] - centres[centre * dims + axis];
        total += difference * difference;
      }
      return total;
    },
    { uses: () => [dims] },
  );

  return { load, squaredDistance };
}
