// Which cluster each point is in, and each cluster's size and sum. Most points stay where they are from one
// iteration to the next, so only those that move change the sums.
import { helper, kernel, type DeviceBuffer } from 'tsmpi';
import { createSquaredDistance, fill, precision } from './geometry.ts';
import type { Coordinates, Points } from './points.ts';

/** Neighbouring work-items add to different copies of the sums, since on a GPU they run at once. */
const MOST_COPIES = { wasm: 2, cuda: 256 };
const MOST_CHANGES = 1 << 14;
const NO_CLUSTER = -1;
/** As the count of moves: every point is added to its cluster, and none is taken away. */
const AFRESH = -1;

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

function noteMove(moves: Int32Array, row: number, to: number): void {
  const at = 2 * Atomics.add(moves, 0, 1);
  moves[(at + 1) | 0] = row;
  moves[(at + 2) | 0] = to;
}

/** `notesMoves` is for an assignment that lists its moves, where another makes them as it goes. */
export async function createClusters(points: Points, k: number, notesMoves: boolean) {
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

  /** How many points are to move, and then the row and the new cluster of each. */
  const moves = queue.buffer(Int32Array, 1 + 2 * (notesMoves ? rows : 0));

  /** Takes a row's terms from one cluster's sums, and adds them to another's. */
  const move = helper(
    (changes: Float64Array, all: Coordinates, row: number, from: number, to: number) => {
      const point = Math.imul(row, dims);
      let sign = -3;
      while ((sign += 2) <= 1) {
        const cluster = sign < 0 ? from : to;
        if (cluster === NO_CLUSTER) continue;
        const at = (row & (copies - 1)) * slots + Math.imul(cluster, dims + 1);
        let axis = -1;
        while (++axis <= dims) changes[(at + axis) | 0] += sign * (axis < dims ? all[(point + axis) | 0] : 1);
      }
    },
    { uses: () => [dims, copies, slots, NO_CLUSTER] },
  );

  const moveNoted = kernel(
    (item, all: Coordinates, moves: Int32Array, labels: Int32Array, changes: Float64Array) => {
      const isAfresh = moves[0] === AFRESH;
      const row = isAfresh ? item.globalId : moves[1 + 2 * item.globalId];
      const label = labels[row];
      const to = isAfresh ? label : moves[2 + 2 * item.globalId];
      labels[row] = to;
      move(changes, all, row, isAfresh ? NO_CLUSTER : label, to);
    },
    { uses: () => [move, AFRESH, NO_CLUSTER] },
  );

  const distanceToCentre = kernel(
    (item, all: Coordinates, labels: Int32Array, centres: Coordinates) =>
      Number(squaredDistance(all, item.globalId, centres, labels[item.globalId])),
    { precision, uses: () => [squaredDistance] },
  );

  const sizeOf = (cluster: number): number => totals[cluster * (dims + 1) + dims];

  async function moveAll(count: number): Promise<void> {
    if (count > 0) await queue.parallelFor(count, moveNoted, coordinates, moves, labels, changes);
    await moves.write(Int32Array.of(0));
  }

  /** Brings `totals` up to date with all ranks' moves, and gives their number. */
  async function share(moved: number): Promise<number> {
    await queue.parallelFor(slots, mergeCopies, changes, merged);
    await merged.read({ into: message });
    message[slots] = moved;
    await world.allreduce(message, 'sum', { into: message });
    addTo(totals, message);
    return message[slots];
  }

  return {
    k,
    labels,
    changes,
    move,
    moves,
    noteMove,
    share,
    sizes: () => Array.from({ length: k }, (_, cluster) => sizeOf(cluster)),

    /** Makes the moves that kernels have noted, and gives their number. */
    async applyMoves(): Promise<number> {
      const [count] = await moves.read({ count: 1 });
      await moveAll(count);
      return count;
    },

    /** Adds the points up afresh, which clears the rounding that their moves have left in the sums. */
    async recount(): Promise<void> {
      totals.fill(0);
      await moves.write(Int32Array.of(AFRESH));
      await moveAll(rows);
      await share(0);
    },

    moveCentres: (centres: Float64Array) => setToMeans(centres, totals, dims),

    async inertia(centres: DeviceBuffer<Coordinates>): Promise<number> {
      const part = await queue.reduce(rows, 'sum', distanceToCentre, coordinates, labels, centres);
      return world.allreduce(part, 'sum');
    },
  };
}

// These loops stand apart from the async functions, all of which V8 would otherwise stop to optimise.

function addTo(totals: Float64Array, changes: Float64Array): void {
  for (let slot = 0; slot < totals.length; slot++) totals[slot] += changes[slot];
}

/** An empty cluster keeps its centre. */
function setToMeans(centres: Float64Array, totals: Float64Array, dims: number): void {
  for (let at = 0, first = 0; at < totals.length; at += dims + 1, first += dims) {
    const size = totals[at + dims];
    if (size === 0) totals.fill(0, at, at + dims);
    else for (let axis = 0; axis < dims; axis++) centres[first + axis] = totals[at + axis] / size;
  }
}
