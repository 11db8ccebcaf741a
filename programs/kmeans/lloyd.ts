// Lloyd's algorithm: move each point to its nearest centre, and each centre to the mean of its points.
import type { DeviceBuffer } from 'tsmpi';
import { createClusters } from './clusters.ts';
import { exhaustiveAssignment } from './exhaustive.ts';
import type { Points } from './points.ts';
import { prunedAssignment } from './pruned.ts';

/** With fewer coordinates in all the centres, measuring every distance is quicker than keeping bounds. */
const PRUNE_FROM = 128;
/** With more, a point for each lane no longer fits in the registers. */
const MOST_EXHAUSTIVE_DIMS = 16;
/** Each work-item of the pruned search has a copy of its point. */
const MOST_PRUNED_DIMS = { wasm: 32_768, cuda: 1024 };

export interface Clustering {
  /** One after another. */
  centres: Float64Array;
  sizes: number[];
  /** The sum of the squared distances from the points to their centres. */
  inertia: number;
  iterations: number;
  converged: boolean;
}

export async function cluster(
  points: Points,
  start: Float64Array,
  maxIterations: number,
  progress?: (iteration: number, moved: number) => void,
): Promise<Clustering & { labels: DeviceBuffer<Int32Array> }> {
  const { queue, Type, dims } = points;
  const k = start.length / dims;
  const pays = start.length >= PRUNE_FROM || dims > MOST_EXHAUSTIVE_DIMS;
  const prune = pays && dims <= MOST_PRUNED_DIMS[queue.device.kind];
  const clusters = await createClusters(points, k, prune);
  const assign = (prune ? prunedAssignment : exhaustiveAssignment)(points, clusters);
  const centres = start.slice();
  const rounded = new Type(centres.length);
  const onDevice = queue.buffer(rounded);

  async function movePoints(): Promise<number> {
    rounded.set(centres);
    await onDevice.write(rounded);
    return clusters.share(await assign(rounded, onDevice));
  }

  let iterations = 0;
  let converged = false;
  while (!converged && iterations < maxIterations) {
    const moved = await movePoints();
    clusters.moveCentres(centres);
    converged = moved === 0;
    iterations++;
    progress?.(iterations, moved);
  }
  await clusters.recount();
  clusters.moveCentres(centres);
  // The sizes, labels and inertia are those of the centres that are reported.
  await movePoints();
  const inertia = await clusters.inertia(onDevice);
  return { centres, sizes: clusters.sizes(), inertia, iterations, converged, labels: clusters.labels };
}
