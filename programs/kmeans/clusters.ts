// Which cluster each point is in, and each cluster's size and sum. Most points stay where they are from one
// iteration to the next, so only those that move change the sums.
import { helper, kernel, type DeviceBuffer } from 'tsmpi';
import { createSquaredDistance, precision } from './geometry.ts';
import type { Coordinates, Points } from './points.ts';

/** Neighbouring work-items add to different copies of the sums, since on a GPU they run at once. */
const MOST_COPIES = { wasm: 2, cuda: 256 };
const MOST_CHANGES = 1 << 14;
const NO_CLUSTER = -1;

export type Clusters = ReturnType<typeof createClusters>;

/** Sets each point's label to its nearest centre, the first of equals, and lists all that may have moved. */
export type Search = (centres: Coordinates, onDevice: DeviceBuffer<Coordinates>) => Promise<void>;

/** A list is a count, and then that many rows. */
export const append = helper((list: Int32Array, row: number) => {
  list[(1 + Atomics.add(list, 0, 1)) | 0] = row;
});

const listAllAsNew = kernel(
  (item, list: Int32Array, counted: Int32Array) => {
    list[1 + item.globalId] = item.globalId;
    counted[item.globalId] = NO_CLUSTER;
  },
  { uses: () => [NO_CLUSTER] },
);

const mergeCopies = kernel((item, changes: Float64Array, merged: Float64Array) => {
  let total = 0;
  for (let at = item.globalId; at < changes.length; at += item.globalSize) {
    total += changes[at];
    changes[at] = 0;
  }
  merged[item.globalId] = total;
});

export function createClusters(points: Points, k: number) {
  const { world, queue, dims, rows, coordinates } = points;
  const squaredDistance = createSquaredDistance(dims);
  /** For each cluster, the sum along each axis and then the size. */
  const totals = new Float64Array(k * (dims + 1));
  const slots = totals.length;
  const copies = Math.min(MOST_COPIES[queue.device.kind], 2 ** Math.max(0, Math.floor(Math.log2(MOST_CHANGES / slots))));
  const changes = queue.buffer(Float64Array, copies * slots);
  const merged = queue.buffer(Float64Array, slots);
  /** The changes to `totals`, and then how many points made them. */
  const message = new Float64Array(slots + 1);
  const labels = queue.buffer(Int32Array, rows);
  /** The cluster whose sums each point is in. */
  const counted = queue.buffer(Int32Array, rows);
  const list = queue.buffer(Int32Array, 1 + rows);

  const move = kernel(
    (item, all: Coordinates, list: Int32Array, labels: Int32Array, counted: Int32Array, changes: Float64Array) => {
      const row = list[1 + item.globalId];
      const from = counted[row];
      const to = labels[row];
      if (from === to) return 0;
      counted[row] = to;
      const point = Math.imul(row, dims);
      for (let sign = from === NO_CLUSTER ? 1 : -1; sign <= 1; sign += 2) {
        const at = (row & (copies - 1)) * slots + Math.imul(sign < 0 ? from : to, dims + 1);
        for (let axis = 0; axis < dims; axis++) changes[(at + axis) | 0] += sign * all[(point + axis) | 0];
        changes[(at + dims) | 0] += sign;
      }
      return 1;
    },
    { uses: () => [dims, copies, slots, NO_CLUSTER] },
  );

  const distanceToCentre = kernel(
    (item, all: Coordinates, labels: Int32Array, centres: Coordinates) =>
      Number(squaredDistance(all, item.globalId, centres, labels[item.globalId])),
    { precision, uses: () => [squaredDistance] },
  );

  const sizeOf = (cluster: number): number => totals[cluster * (dims + 1) + dims];

  const countListed = async (): Promise<number> => (await list.read({ count: 1 }))[0];

  return {
    k,
    labels,
    list,
    countListed,
    sizes: () => Array.from({ length: k }, (_, cluster) => sizeOf(cluster)),

    /**
     * Brings the sums up to date with all ranks' labels, empties the list, and gives the number of points
     * that moved. Adding all points `afresh` clears the rounding that their moves have left in the sums.
     */
    async update(afresh: boolean): Promise<number> {
      if (afresh) {
        totals.fill(0);
        await queue.parallelFor(rows, listAllAsNew, list, counted);
      }
      const listed = afresh ? rows : await countListed();
      message[slots] = await queue.reduce(listed, 'sum', move, coordinates, list, labels, counted, changes);
      await list.write(Int32Array.of(0));
      await queue.parallelFor(slots, mergeCopies, changes, merged);
      await merged.read({ into: message });
      await world.allreduce(message, 'sum', { into: message });
      for (let slot = 0; slot < slots; slot++) totals[slot] += message[slot];
      return message[slots];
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
