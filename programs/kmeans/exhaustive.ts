// Assigns points by measuring the distance from each to every centre.
import { kernel } from 'tsmpi';
import type { Assignment, Clusters } from './clusters.ts';
import { createGeometry, precision } from './geometry.ts';
import type { Coordinates, Points } from './points.ts';

export function exhaustiveAssignment(points: Points, clusters: Clusters): Assignment {
  const { queue, Type, dims, rows, coordinates } = points;
  const { k, moveTo } = clusters;
  const { load, squaredDistance } = createGeometry(dims);

  const assign = kernel(
    (item, all: Coordinates, centres: Coordinates, labels: Int32Array, changes: Float64Array) => {
      const point = new Type(dims);
      load(point, all, item.globalId);
      let nearest = 0;
      let least = Infinity;
      for (let centre = 0; centre < k; centre++) {
        const distance = squaredDistance(point, centres, centre);
        const nearer = distance < least;
        nearest = nearer ? centre : nearest;
        least = nearer ? distance : least;
      }
      return moveTo(labels, changes, point, item.globalId, nearest);
    },
    { precision, uses: () => [Type, dims, k, load, squaredDistance, moveTo] },
  );

  return (_, centres) =>
    queue.reduce(rows, 'sum', assign, coordinates, centres, clusters.labels, clusters.changes);
}
