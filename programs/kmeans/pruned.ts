// Finds the same centres as the exhaustive search, but measures few distances.
//
// 1. Each point keeps an upper bound on the distance to its centre and a lower bound on that to any other
//    (Hamerly's method). They are loosened by how far the centres move. Until they meet, the point stays.
// 2. The points in doubt are lined up by their centre, 16 to a sub-group. It skips each centre that the triangle
//    inequality rules out for all of them: one whose gap to their own is over twice their distance from that.
import { kernel } from 'tsmpi';
import type { Assignment, Clusters } from './clusters.ts';
import { createGaps } from './gaps.ts';
import { precision } from './geometry.ts';
import type { Coordinates, Points } from './points.ts';

const LANES = 16;
const SUB_GROUPS = 8;
/** A centre that was only just ruled out would leave the point in doubt next time too. */
const REACH = 2.5;
const SURE = -1;

export function prunedAssignment(points: Points, clusters: Clusters): Assignment {
  const { k, labels, moves } = clusters;
  const { queue, Type, dims, rows, coordinates } = points;
  // Bounds are widened by more than rounding can move a distance.
  const slack = (dims + 8) * (Type === Float32Array ? 2 ** -23 : 2 ** -52);
  const gaps = createGaps(points, k, slack);
  const { loosen, lineUp, search } = createKernels(points, clusters, gaps.stride, slack);
  const upper = queue.buffer(Type, rows);
  const lower = queue.buffer(Type, rows);
  /** Each centre's drift, the largest, and the second largest. */
  const drifts = new Type(k + 2).fill(Infinity);
  const driftsOnDevice = queue.buffer(drifts);
  /** How many of each centre's points are in doubt, and then where they start in the line. */
  const doubts = new Int32Array(2 * k);
  const doubtsOnDevice = queue.buffer(doubts);
  /** Each point's place among those of its centre. */
  const places = queue.buffer(Int32Array, rows);
  const line = queue.buffer(Int32Array, rows + Math.min(rows, k) * LANES);
  let previous: Coordinates | undefined;

  /** Gives how many sub-groups the line fills. */
  async function lineUpDoubts(): Promise<number> {
    await doubtsOnDevice.write(doubts.fill(0));
    await queue.parallelFor(
      rows,
      loosen,
      labels,
      upper,
      lower,
      driftsOnDevice,
      gaps.least,
      doubtsOnDevice,
      places,
    );
    await doubtsOnDevice.read({ into: doubts });
    const subGroups = planLine(doubts, k);
    await doubtsOnDevice.write(doubts);
    await queue.parallelFor(rows, lineUp, labels, places, doubtsOnDevice, line);
    return subGroups;
  }

  return async (centres, onDevice) => {
    if (previous) measureDrifts(drifts, previous, centres, slack);
    previous = centres.slice();
    await driftsOnDevice.write(drifts);
    await gaps.measure(centres);
    const subGroups = await lineUpDoubts();
    const range = {
      global: Math.ceil(subGroups / SUB_GROUPS) * SUB_GROUPS * LANES,
      local: SUB_GROUPS * LANES,
    };
    const filled = Int32Array.of(subGroups);
    await queue.parallelFor(
      range,
      search,
      coordinates,
      onDevice,
      gaps.all,
      doubtsOnDevice,
      line,
      filled,
      labels,
      upper,
      lower,
      moves,
    );
    return clusters.applyMoves();
  };
}

function measureDrifts(drifts: Coordinates, from: Coordinates, to: Coordinates, slack: number): void {
  const k = drifts.length - 2;
  const dims = from.length / k;
  drifts.fill(0);
  for (let centre = 0; centre < k; centre++) {
    let total = 0;
    for (let at = centre * dims; at < (centre + 1) * dims; at++)
      total += (to[at] - from[at]) * (to[at] - from[at]);
    const drift = Math.sqrt(total) * (1 + slack);
    drifts[centre] = drift;
    drifts[k + 1] = Math.max(drifts[k + 1], Math.min(drifts[k], drift));
    drifts[k] = Math.max(drifts[k], drift);
  }
}

/** Gives each centre's points whole sub-groups, and returns how many there are. */
function planLine(doubts: Int32Array, k: number): number {
  let subGroups = 0;
  for (let centre = 0; centre < k; centre++) {
    doubts[k + centre] = subGroups * LANES;
    subGroups += Math.ceil(doubts[centre] / LANES);
  }
  return subGroups;
}

function createKernels({ Type, dims }: Points, { k, noteMove }: Clusters, gapStride: number, slack: number) {
  const up = 1 + slack;
  const down = 1 - slack;

  const loosen = kernel(
    (
      item,
      labels: Int32Array,
      upper: Coordinates,
      lower: Coordinates,
      drifts: Coordinates,
      leastGaps: Coordinates,
      doubts: Int32Array,
      places: Int32Array,
    ) => {
      const row = item.globalId;
      const label = Math.max(labels[row], 0);
      const drift = drifts[label];
      const own = (upper[row] + drift) * up;
      const most = drifts[k];
      const secondMost = drifts[k + 1];
      const byDrift = lower[row] - (drift === most ? secondMost : most);
      const byGap = leastGaps[label] - own;
      const rival = (byDrift < byGap ? byGap : byDrift) * down;
      upper[row] = own;
      lower[row] = rival;
      places[row] = own < rival ? SURE : Atomics.add(doubts, label, 1);
    },
    { precision, uses: () => [k, up, down, SURE] },
  );

  const lineUp = kernel(
    (item, labels: Int32Array, places: Int32Array, doubts: Int32Array, line: Int32Array) => {
      const row = item.globalId;
      const place = places[row];
      if (place !== SURE) line[(doubts[(k + Math.max(labels[row], 0)) | 0] + place) | 0] = row;
    },
    { uses: () => [k, SURE] },
  );

  const search = kernel(
    (
      item,
      all: Coordinates,
      centres: Coordinates,
      gaps: Coordinates,
      doubts: Int32Array,
      line: Int32Array,
      filled: Int32Array,
      labels: Int32Array,
      upper: Coordinates,
      lower: Coordinates,
      moves: Int32Array,
    ) => {
      const nth = item.groupId * SUB_GROUPS + item.subGroup.id;
      if (nth >= filled[0]) return;
      const first = Math.imul(nth, LANES);
      const label = labels[line[first]];
      const home = Math.max(label, 0);
      // Spare lanes repeat the last point.
      const lastLane = (doubts[(k + home) | 0] + doubts[home] - 1 - first) | 0;
      const row = line[(first + Math.min(item.subGroup.lane, lastLane)) | 0];
      const point = new Type(dims);
      let axis = -1;
      while (++axis < dims) point[axis] = all[(Math.imul(row, dims) + axis) | 0];

      let winner = home;
      let least = Infinity;
      let second = Infinity;
      let fromHome = 0;
      let reach = Infinity;
      let leastSkipped = Infinity;
      let step = -2;
      while (++step < k) {
        const centre = step < 0 ? home : step;
        const gap = gaps[(Math.imul(home, gapStride) + centre) | 0];
        if (step === home) continue;
        if (gap > reach) {
          leastSkipped = gap < leastSkipped ? gap : leastSkipped;
          continue;
        }
        let distance = 0;
        axis = -1;
        while (++axis < dims) {
          const difference = point[axis] - centres[(Math.imul(centre, dims) + axis) | 0];
          distance += difference * difference;
        }
        const beaten = distance < least ? least : distance;
        second = beaten < second ? beaten : second;
        winner = distance < least || (distance === least && centre < winner) ? centre : winner;
        least = distance < least ? distance : least;
        if (step < 0) {
          fromHome = Math.sqrt(distance) * up;
          reach = item.subGroup.reduce(fromHome, 'max') * REACH;
        }
      }
      const beyond = leastSkipped - fromHome;
      upper[row] = Math.sqrt(least) * up;
      lower[row] = (beyond < Math.sqrt(second) ? beyond : Math.sqrt(second)) * down;
      if (winner !== label && item.subGroup.lane <= lastLane) noteMove(moves, row, winner);
    },
    { precision, uses: () => [SUB_GROUPS, LANES, REACH, k, dims, Type, gapStride, up, down, noteMove] },
  );

  return { loosen, lineUp, search };
}
