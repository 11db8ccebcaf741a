// Measures the distance from each point to every centre, with a point in each SIMD lane.
import { kernel } from 'tsmpi';
import type { Assignment, Clusters } from './clusters.ts';
import { precision } from './geometry.ts';
import type { Coordinates, Points } from './points.ts';

export function exhaustiveAssignment(points: Points, { k, labels, changes, move }: Clusters): Assignment {
  const { queue, dims, rows, coordinates } = points;

  const search = kernel(
    (item, all: Coordinates, centres: Coordinates, labels: Int32Array, changes: Float64Array) => {
      const point = Math.imul(item.globalId, dims);
      let nearest = 0;
      let least = Infinity;
      for (let centre = 0; centre < k; centre++) {
        let distance = 0;
        for (let axis = 0; axis < dims; axis++) {
          const difference = all[(point + axis) | 0] - centres[centre * dims + axis];
          distance = axis > 0 ? distance + difference * difference : difference * difference;
        }
        nearest = distance < least ? centre : nearest;
        least = distance < least ? distance : least;
      }
      const label = labels[item.globalId];
      if (nearest !== label) {
        labels[item.globalId] = nearest;
        move(changes, all, item.globalId, label, nearest);
      }
      return nearest !== label ? 1 : 0;
    },
    { precision, uses: () => [k, dims, move] },
  );

  return (_, centres) => queue.reduce(rows, 'sum', search, coordinates, centres, labels, changes);
}
