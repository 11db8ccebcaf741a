// Measures the distance from each point to every centre, with a point in each SIMD lane.
import { kernel } from 'tsmpi';
import { append, type Clusters, type Search } from './clusters.ts';
import { createSquaredDistance, precision } from './geometry.ts';
import type { Coordinates, Points } from './points.ts';

export function exhaustiveSearch(points: Points, { k, labels, list }: Clusters): Search {
  const { queue, dims, rows, coordinates } = points;
  const squaredDistance = createSquaredDistance(dims);

  const search = kernel(
    (item, all: Coordinates, centres: Coordinates, labels: Int32Array, list: Int32Array) => {
      let nearest = 0;
      let least = Infinity;
      for (let centre = 0; centre < k; centre++) {
        const distance = squaredDistance(all, item.globalId, centres, centre);
        nearest = distance < least ? centre : nearest;
        least = distance < least ? distance : least;
      }
      const moved = nearest !== labels[item.globalId];
      labels[item.globalId] = nearest;
      if (moved) append(list, item.globalId);
    },
    { precision, uses: () => [k, squaredDistance, append] },
  );

  return (_, centres) => queue.parallelFor(rows, search, coordinates, centres, labels, list);
}
