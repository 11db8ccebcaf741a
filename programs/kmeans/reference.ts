// k-means as plain sequential loops, to check the parallel result against.
import type { Clustering } from './lloyd.ts';
import type { Coordinates } from './points.ts';

export const TOLERANCE = 0.002;

export function clusterSequentially(
  points: Coordinates,
  dims: number,
  start: Float64Array,
  maxIterations: number,
): Clustering {
  const k = start.length / dims;
  const centres = start.slice();
  const labels = new Int32Array(points.length / dims).fill(-1);

  function assign(): { sums: Float64Array; sizes: number[]; inertia: number; moved: number } {
    const pass = {
      sums: new Float64Array(k * dims),
      sizes: new Array<number>(k).fill(0),
      inertia: 0,
      moved: 0,
    };
    for (let row = 0; row < labels.length; row++) {
      let nearest = 0;
      let least = Infinity;
      for (let centre = 0; centre < k; centre++) {
        let distance = 0;
        for (let axis = 0; axis < dims; axis++) {
          const difference = points[row * dims + axis] - centres[centre * dims + axis];
          distance += difference * difference;
        }
        if (distance < least) {
          least = distance;
          nearest = centre;
        }
      }
      if (labels[row] !== nearest) pass.moved++;
      labels[row] = nearest;
      pass.sizes[nearest]++;
      pass.inertia += least;
      for (let axis = 0; axis < dims; axis++) pass.sums[nearest * dims + axis] += points[row * dims + axis];
    }
    return pass;
  }

  for (let iterations = 0; ; iterations++) {
    const { sums, sizes, inertia, moved } = assign();
    if (iterations === maxIterations) return { centres, sizes, inertia, iterations, converged: false };
    if (moved === 0) return { centres, sizes, inertia, iterations: iterations + 1, converged: true };
    for (let at = 0; at < centres.length; at++) {
      const size = sizes[Math.floor(at / dims)];
      if (size > 0) centres[at] = sums[at] / size;
    }
  }
}

/** The first way in which `actual` is further than the tolerance from `expected`. */
export function findDifference(actual: Clustering, expected: Clustering, rows: number): string | undefined {
  const k = expected.sizes.length;
  const dims = expected.centres.length / k;
  // A coordinate near zero is judged against the clusters' radius.
  const radius = Math.sqrt(expected.inertia / rows);
  const differs = (a: number, b: number, least = 0): boolean =>
    !(Math.abs(a - b) <= TOLERANCE * Math.max(Math.abs(a), Math.abs(b), least));
  const at = expected.centres.findIndex((value, i) => differs(actual.centres[i], value, radius));
  if (at >= 0) {
    return `coordinate ${at % dims} of cluster ${Math.floor(at / dims)} is ${actual.centres[at]}, not ${expected.centres[at]}`;
  }
  const cluster = expected.sizes.findIndex((size, i) => differs(actual.sizes[i], size));
  return cluster < 0
    ? undefined
    : `cluster ${cluster} has ${actual.sizes[cluster]} points, not ${expected.sizes[cluster]}`;
}
