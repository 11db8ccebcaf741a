// Which cluster each point is in, and each cluster's size and sum. Most points stay where they are from one
// iteration to the next, so only those that move change the sums.
import { helper, kernel, type DeviceBuffer } from 'tsmpi';
import { createSquaredDistance, fill, precision } from './geometry.ts';
import type { Coordinates, Points } from './points.ts';

/** Neighbouring work-items add to different copies of the sums, since on a GPU they run at once. */
const MOST_COPIES = { wasm: 2, cuda: 256 };
const MOST_CHANGES = 1 << 14;
const NO_CLUSTER = -1;

export type Clusters = Awaited<ReturnType<typeof createClusters>>;

/** Moves each point to its nearest centre, the first of equals, and gives how many of this rank's moved. */
export type Assignment = (centres: Coordinates, onDevice: DeviceBuffer<Coordinates>) => Promise<number>;

const mergeCopies = kernel((item, changes: Float64Array, merged: Float64Array) => {
  let total = 0;
  for (let at = item.globalId; at < changes.length; at += item.globalSize) {
    total += changes[at];
    changes[at] = 0;
  }
  merged[item.globalId] = total;
});

export async function createClusters(points: Points, k: number) {
  const { world, queue, dims, rows, coordinates } = points;
  const squaredDistance = createSquaredDistance(dims);
  /** For each cluster, the sum along each axis and then the size. */
  const totals = new Float64Array(k * (dims + 1));
  const slots = totals.length;
  const copies = Math.min(
    MOST_COPIES[queue.device.kind],
    2 ** Math.max(0, Math.floor(Math.log2(MOST_CHANGES / slots))),
  );
  const changes = queue.buffer(Float64Array, copies * slots);
  const merged = queue.buffer(Float64Array, slots);
  /** The changes to `totals`, and then how many points made them. */
  const message = new Float64Array(slots + 1);
  const labels = queue.buffer(Int32Array, rows);
  await queue.parallelFor(rows, fill, labels, NO_CLUSTER);

  /** Adds every `step`th of a row's terms from the `first` on, so that several work-items can share a row. */
  const add = helper(
    (
      changes: Float64Array,
      all: Coordinates,
      row: number,
      cluster: number,
      sign: number,
      first: number,
      step: number,
    ) => {
      const point = Math.imul(row, dims);
      const at = (row & (copies - 1)) * slots + Math.imul(cluster, dims + 1);
      let base = -step;
      while ((base += step) <= dims) {
        const axis = base + first;
        if (axis <= dims) changes[(at + axis) | 0] += sign * (axis < dims ? all[(point + axis) | 0] : 1);
      }
    },
    { uses: () => [dims, copies, slots] },
  );

  const move = helper(
    (
      changes: Float64Array,
      all: Coordinates,
      row: number,
      from: number,
      to: number,
      first: number,
      step: number,
    ) => {
      let sign = -3;
      while ((sign += 2) <= 1) {
        const cluster = sign < 0 ? from : to;
        if (cluster !== NO_CLUSTER) add(changes, all, row, cluster, sign, first, step);
      }
    },
    { uses: () => [add, NO_CLUSTER] },
  );

  const addAll = kernel(
    (item, all: Coordinates, labels: Int32Array, changes: Float64Array) =>
      add(changes, all, item.globalId, labels[item.globalId], 1, 0, 1),
    { uses: () => [add] },
  );

  const distanceToCentre = kernel(
    (item, all: Coordinates, labels: Int32Array, centres: Coordinates) =>
      Number(squaredDistance(all, item.globalId, centres, labels[item.globalId])),
    { precision, uses: () => [squaredDistance] },
  );

  const sizeOf = (cluster: number): number => totals[cluster * (dims + 1) + dims];

  /** Brings `totals` up to date with all ranks' moves, and gives their number. */
  async function share(moved: number): Promise<number> {
    await queue.parallelFor(slots, mergeCopies, changes, merged);
    await merged.read({ into: message });
    message[slots] = moved;
    await world.allreduce(message, 'sum', { into: message });
    for (let slot = 0; slot < slots; slot++) totals[slot] += message[slot];
    return message[slots];
  }

  return {
    k,
    labels,
    changes,
    move,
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
