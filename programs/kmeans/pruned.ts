// Assigns points exactly as the exhaustive search does, but measures few distances. Each point keeps an upper
// bound on the distance to its centre and a lower bound on that to any other (Hamerly's method), and goes
// through up to three sieves:
//
// 1. The bounds are loosened by how far the centres moved. If they still do not meet, the point stays.
// 2. By the triangle inequality, a rival lies within twice the point's distance of its centre. If only that
//    centre's nearest few neighbours do, they alone are measured.
// 3. Every centre is measured.
import { helper, kernel } from 'tsmpi';
import type { Assignment, Clusters } from './clusters.ts';
import { createGeometry, precision } from './geometry.ts';
import type { Coordinates, Points } from './points.ts';

const MOST_NEIGHBOURS = 16;

export function prunedAssignment(points: Points, clusters: Clusters): Assignment {
  const { queue, Type, dims, rows, coordinates } = points;
  const { k, labels, changes } = clusters;
  // A neighbour costs several times what a centre does in the third sieve, where all lanes share it.
  const listed = Math.min(MOST_NEIGHBOURS, 2 + (k >> 3));
  // Bounds are widened by more than rounding can move a distance.
  const slack = (dims + 8) * (Type === Float32Array ? 2 ** -23 : 2 ** -52);
  const { listNeighbours, loosen, searchNear, searchAll } = createKernels(points, clusters, listed, slack);

  const upper = queue.buffer(Type, rows);
  const lower = queue.buffer(Type, rows);
  const drifts = queue.buffer(Type, k);
  const neighbours = queue.buffer(Int32Array, k * listed);
  const gaps = queue.buffer(Type, k * listed);
  // Lists of rows, each after its length.
  const doubtful = queue.buffer(Int32Array, 1 + rows);
  const unsettled = queue.buffer(Int32Array, 1 + rows);
  let previous: Coordinates | undefined;

  async function takeLength(list: typeof doubtful): Promise<number> {
    const [length] = await list.read({ start: 0, count: 1 });
    await list.write(new Int32Array(1), 0);
    return length;
  }

  return async (centres, onDevice) => {
    const state = [coordinates, onDevice, labels, changes, upper, lower] as const;
    const moves = previous && measureDrifts(previous, centres, dims, slack);
    previous = centres.slice();
    if (!moves) return queue.reduce(rows, 'sum', searchAll, ...state, unsettled, 0);

    const [most, secondMost = 0] = moves.toSorted().reverse();
    await drifts.write(moves);
    await queue.parallelFor(k, listNeighbours, onDevice, neighbours, gaps);
    await queue.parallelFor(rows, loosen, labels, upper, lower, drifts, most, secondMost, gaps, doubtful);
    const doubts = await takeLength(doubtful);
    const moved = await queue.reduce(
      doubts,
      'sum',
      searchNear,
      ...state,
      neighbours,
      gaps,
      doubtful,
      unsettled,
    );
    return (
      moved + (await queue.reduce(await takeLength(unsettled), 'sum', searchAll, ...state, unsettled, 1))
    );
  };
}

function measureDrifts(from: Coordinates, to: Coordinates, dims: number, slack: number): Coordinates {
  return to.subarray(0, to.length / dims).map((_, centre) => {
    let total = 0;
    for (let at = centre * dims; at < (centre + 1) * dims; at++) total += (to[at] - from[at]) ** 2;
    return Math.sqrt(total) * (1 + slack);
  });
}

function createKernels({ Type, dims }: Points, { k, moveTo }: Clusters, listed: number, slack: number) {
  const { load, squaredDistance } = createGeometry(dims);
  const up = 1 + slack;
  const down = 1 - slack;

  const append = helper((list: Int32Array, row: number) => {
    list[1 + Atomics.add(list, 0, 1)] = row;
  });

  /** Each centre's nearest others in order, with lower bounds on their distances. */
  const listNeighbours = kernel(
    (item, centres: Coordinates, neighbours: Int32Array, gaps: Coordinates) => {
      const own = new Type(dims);
      load(own, centres, item.globalId);
      const first = item.globalId * listed;
      for (let i = 0; i < listed; i++) gaps[first + i] = Infinity;
      for (let other = 0; other < k; other++) {
        const gap = Math.sqrt(squaredDistance(own, centres, other)) * down;
        let at = first + listed - 1;
        if (other === item.globalId || !(gap < gaps[at])) continue;
        for (; at > first && gap < gaps[at - 1]; at--) {
          gaps[at] = gaps[at - 1];
          neighbours[at] = neighbours[at - 1];
        }
        gaps[at] = gap;
        neighbours[at] = other;
      }
    },
    { precision, uses: () => [Type, dims, k, listed, down, load, squaredDistance] },
  );

  const loosen = kernel(
    (
      item,
      labels: Int32Array,
      upper: Coordinates,
      lower: Coordinates,
      drifts: Coordinates,
      most: number,
      secondMost: number,
      gaps: Coordinates,
      doubtful: Int32Array,
    ) => {
      const row = item.globalId;
      const drift = drifts[labels[row]];
      const own = (upper[row] + drift) * up;
      const rival = Math.max(
        lower[row] - (drift === most ? secondMost : most),
        gaps[labels[row] * listed] - own,
      );
      upper[row] = own;
      lower[row] = rival * down;
      if (!(own < rival * down)) append(doubtful, row);
    },
    { precision, uses: () => [listed, up, down, append] },
  );

  const searchNear = kernel(
    (
      item,
      all: Coordinates,
      centres: Coordinates,
      labels: Int32Array,
      changes: Float64Array,
      upper: Coordinates,
      lower: Coordinates,
      neighbours: Int32Array,
      gaps: Coordinates,
      doubtful: Int32Array,
      unsettled: Int32Array,
    ) => {
      const row = doubtful[1 + item.globalId];
      const point = new Type(dims);
      load(point, all, row);
      let nearest = labels[row];
      let least = squaredDistance(point, centres, nearest);
      const own = Math.sqrt(least) * up;
      upper[row] = own;
      if (own < lower[row]) return 0;
      let at = nearest * listed;
      if (!(2 * own < gaps[at + listed - 1])) {
        append(unsettled, row);
        return 0;
      }
      let second = Infinity;
      for (; gaps[at] <= 2 * own; at++) {
        const distance = squaredDistance(point, centres, neighbours[at]);
        const nearer = distance < least || (distance === least && neighbours[at] < nearest);
        second = Math.min(second, nearer ? least : distance);
        nearest = nearer ? neighbours[at] : nearest;
        least = nearer ? distance : least;
      }
      upper[row] = Math.sqrt(least) * up;
      lower[row] = Math.min(Math.sqrt(second), gaps[at] - own) * down;
      return moveTo(labels, changes, point, row, nearest);
    },
    { precision, uses: () => [Type, dims, listed, up, down, load, squaredDistance, moveTo, append] },
  );

  /** Over the rows in `list`, or over all of them. */
  const searchAll = kernel(
    (
      item,
      all: Coordinates,
      centres: Coordinates,
      labels: Int32Array,
      changes: Float64Array,
      upper: Coordinates,
      lower: Coordinates,
      list: Int32Array,
      useList: number,
    ) => {
      const row = useList ? list[1 + item.globalId] : item.globalId;
      const point = new Type(dims);
      load(point, all, row);
      let nearest = 0;
      let least = Infinity;
      let second = Infinity;
      for (let centre = 0; centre < k; centre++) {
        const distance = squaredDistance(point, centres, centre);
        const nearer = distance < least;
        second = nearer ? least : distance < second ? distance : second;
        nearest = nearer ? centre : nearest;
        least = nearer ? distance : least;
      }
      upper[row] = Math.sqrt(least) * up;
      lower[row] = Math.sqrt(second) * down;
      return moveTo(labels, changes, point, row, nearest);
    },
    { precision, uses: () => [Type, dims, k, up, down, load, squaredDistance, moveTo] },
  );

  return { listNeighbours, loosen, searchNear, searchAll };
}
