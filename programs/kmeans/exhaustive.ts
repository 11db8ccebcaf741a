// Measures the distance from each point to every centre, with a point in each SIMD lane.
import { kernel } from 'tsmpi';
import type { Assignment, Clusters } from './clusters.ts';
import { createSquaredDistance, precision } from './geometry.ts';
import type { Coordinates, Points } from './points.ts';

export function exhaustiveAssignment(points: Points, { k, labels, changes, move }: Clusters): Assignment {
  const { queue, dims, rows, coordinates } = points;
  const squaredDistance = createSquaredDistance(dims);

  const search = kernel(
    (item, all: Coordinates, centres: Coordinates, labels: Int32Array, changes: Float64Array) => {
      let nearest = 0;
      let least = Infinity;
      for (let centre = 0; centre < k; centre++) {
        const distance = squaredDistance(all, item.globalId, centres, centre);
        nearest = distance < least ? centre : nearest;
        least = distance < least ? distance : least;
      }
      const label = labels[item.globalId];
      labels[item.globalId] = nearest;
      if (nearest !== label) move(changes, all, item.globalId, label, nearest, 0, 1);
      return nearest !== label ? 1 : 0;
    },
    { precision, uses: () => [k, squaredDistance, move] },
  );

  return (_, centres) => queue.reduce(rows, 'sum', search, coordinates, centres, labels, changes);
}
