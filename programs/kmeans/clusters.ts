// Which cluster each point is in, and each cluster's size and sum. Most points stay where they are from one
// iteration to the next, so only those that move change the sums.
import { helper, kernel, type DeviceBuffer } from 'tsmpi';
import { createGeometry, fill, precision } from './geometry.ts';
import type { Coordinates, Points } from './points.ts';

/** Neighbouring work-items add to different copies of the sums, since on a GPU they run at once. */
const MOST_COPIES = 256;
const MOST_CHANGES = 1 << 14;
const NO_CLUSTER = -1;

export type Clusters = Awaited<ReturnType<typeof createClusters>>;

/** Moves each point to its nearest centre, the first of equals, and gives how many of this rank's moved. */
export type Assignment = (centres: Coordinates, onDevice: DeviceBuffer<Coordinates>) => Promise<number>;

const mergeCopies = kernel((item, changes: Float64Array, copies: number, merged: Float64Array) => {
  let total = 0;
  for (let copy = 0; copy < copies; copy++) {
    total += changes[copy * item.globalSize + item.globalId];
    changes[copy * item.globalSize + item.globalId] = 0;
  }
  merged[item.globalId] = total;
});

export async function createClusters(points: Points, k: number) {
  const { world, queue, Type, dims, rows, coordinates } = points;
  const { load, squaredDistance } = createGeometry(dims);
  /** For each cluster, the sum along each axis and then the size. */
  const totals = new Float64Array(k * (dims + 1));
  const slots = totals.length;
  const copies = Math.min(MOST_COPIES, 2 ** Math.max(0, Math.floor(Math.log2(MOST_CHANGES / slots))));
  const changes = queue.buffer(Float64Array, copies * slots);
  const merged = queue.buffer(Float64Array, slots);
  const labels = queue.buffer(Int32Array, rows);
  await queue.parallelFor(rows, fill, labels, NO_CLUSTER);

  const add = helper(
    (changes: Float64Array, point: Coordinates, row: number, cluster: number, sign: number) => {
      const at = (row & (copies - 1)) * slots + cluster * (dims + 1);
      for (let axis = 0; axis < dims; axis++) changes[at + axis] += sign * point[axis];
      changes[at + dims] += sign;
    },
    { uses: () => [copies, slots, dims] },
  );

  /** Gives 1 if the point was in another cluster. */
  const moveTo = helper(
    (labels: Int32Array, changes: Float64Array, point: Coordinates, row: number, cluster: number) => {
      const old = labels[row];
      if (old === cluster) return 0;
      if (old !== NO_CLUSTER) add(changes, point, row, old, -1);
      add(changes, point, row, cluster, 1);
      labels[row] = cluster;
      return 1;
    },
    { uses: () => [add, NO_CLUSTER] },
  );

  const addAll = kernel(
    (item, all: Coordinates, labels: Int32Array, changes: Float64Array) => {
      const point = new Type(dims);
      load(point, all, item.globalId);
      add(changes, point, item.globalId, labels[item.globalId], 1);
    },
    { precision, uses: () => [Type, dims, load, add] },
  );

  const distanceToCentre = kernel(
    (item, all: Coordinates, labels: Int32Array, centres: Coordinates) => {
      const point = new Type(dims);
      load(point, all, item.globalId);
      return Number(squaredDistance(point, centres, labels[item.globalId]));
    },
    { precision, uses: () => [Type, dims, load, squaredDistance] },
  );

  /** Brings `totals` up to date with all ranks' moves, and gives their number. */
  async function share(moved: number): Promise<number> {
    await queue.parallelFor(slots, mergeCopies, changes, copies, merged);
    const message = new Float64Array(slots + 1);
    message.set(await merged.read());
    message[slots] = moved;
    await world.allreduce(message, 'sum', { into: message });
    for (let slot = 0; slot < slots; slot++) totals[slot] += message[slot];
    return message[slots];
  }

  const sizeOf = (cluster: number): number => totals[cluster * (dims + 1) + dims];

  return {
    k,
    labels,
    changes,
    moveTo,
    share,
    sizes: () => Array.from({ length: k }, (_, cluster) => sizeOf(cluster)),

    /** Adds the points up afresh, which clears the rounding that their moves have left in the sums. */
    async recount(): Promise<void> {
      totals.fill(0);
      await queue.parallelFor(rows, addAll, coordinates, labels, changes);
      await share(0);
    },

    /** Sets each centre to its cluster's mean. An empty cluster keeps its centre. */
    moveCentres(centres: Float64Array): void {
      for (let cluster = 0; cluster < k; cluster++) {
        const size = sizeOf(cluster);
        const at = cluster * (dims + 1);
        if (size === 0) totals.fill(0, at, at + dims);
        else
          for (let axis = 0; axis < dims; axis++) centres[cluster * dims + axis] = totals[at + axis] / size;
      }
    },

    async inertia(centres: DeviceBuffer<Coordinates>): Promise<number> {
      const part = await queue.reduce(rows, 'sum', distanceToCentre, coordinates, labels, centres);
      return world.allreduce(part, 'sum');
    },
  };
}
