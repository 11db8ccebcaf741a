// Finds the same centres as the exhaustive search, but measures few distances.
//
// 1. Each point keeps an upper bound on the distance to its centre and a lower bound on that to any other
//    (Hamerly's method). They are loosened by how far the centres move. Until they meet, the point stays.
// 2. A sub-group then searches for each point in doubt, starting with the group that its centre is in. It
//    skips a group that has drifted too little to matter, or that the triangle inequality rules out: one
//    whose gap to the best centre so far is over twice the point's distance from that centre.
import { kernel, type LaunchRange } from 'tsmpi';
import type { Assignment, Clusters } from './clusters.ts';
import { precision } from './geometry.ts';
import type { Coordinates, Points } from './points.ts';
import { createTiling, LANES, type Tiling } from './tiles.ts';

const MOST_GROUPS = 128;
/** Gaps take a distance for each pair of centres, which must be little beside the points' distances. */
const LEAST_ROWS_PER_CENTRE = 4;
const SUB_GROUPS = 8;
const MARGIN_PER_DRIFT = 8;

export function prunedAssignment(points: Points, clusters: Clusters): Assignment {
  const { k, labels, changes } = clusters;
  const { world, queue, Type, dims, rows, totalRows, coordinates } = points;
  const useGaps = totalRows >= LEAST_ROWS_PER_CENTRE * k;
  const tiling = createTiling(points, k, useGaps ? MOST_GROUPS : 1);
  const { tiles, members, homes, groups } = tiling;
  // Bounds are widened by more than rounding can move a distance.
  const slack = (dims + 8) * (Type === Float32Array ? 2 ** -23 : 2 ** -52);
  const { measureGaps, loosen, search } = createKernels(tiling, clusters, slack);

  const upper = queue.buffer(Type, rows);
  const lower = queue.buffer(Type, rows);
  /** Each centre's drift, the largest drift, the second largest, and then the largest in each group. */
  const drifts = new Type(k + 2 + groups).fill(Infinity);
  const driftsOnDevice = queue.buffer(drifts);
  /** For each centre, its gap to each group and then the least of them. */
  const gaps = new Type(k * (groups + 1));
  const gapsOnDevice = queue.buffer(gaps);
  /** A count, and then that many rows. */
  const doubtful = queue.buffer(Int32Array, 1 + rows);
  let previous: Coordinates | undefined;
  let calls = 0;

  function measureDrifts(from: Coordinates, to: Coordinates): void {
    drifts.fill(0);
    for (let centre = 0; centre < k; centre++) {
      let total = 0;
      for (let at = centre * dims; at < (centre + 1) * dims; at++)
        total += (to[at] - from[at]) * (to[at] - from[at]);
      const drift = Math.sqrt(total) * (1 + slack);
      const ofGroup = k + 2 + tiling.groupOf(centre);
      drifts[centre] = drift;
      drifts[k + 1] = Math.max(drifts[k + 1], Math.min(drifts[k], drift));
      drifts[k] = Math.max(drifts[k], drift);
      drifts[ofGroup] = Math.max(drifts[ofGroup], drift);
    }
  }

  return async (centres, onDevice) => {
    // Centres settle, so they are regrouped ever more rarely.
    calls++;
    await tiling.place(centres, (calls & (calls - 1)) === 0);
    if (previous) measureDrifts(previous, centres);
    previous = centres.slice();
    await driftsOnDevice.write(drifts);

    if (useGaps) {
      const { start, count } = world.block(k);
      await queue.parallelFor(
        subGroups(count),
        measureGaps,
        onDevice,
        tiles,
        members,
        gapsOnDevice,
        Int32Array.of(start, count),
      );
      const mine = await gapsOnDevice.read({ start: start * (groups + 1), count: count * (groups + 1) });
      await gapsOnDevice.write(await world.allgather(mine, { into: gaps }));
    }

    await doubtful.write(Int32Array.of(0));
    await queue.parallelFor(rows, loosen, labels, upper, lower, driftsOnDevice, gapsOnDevice, doubtful);
    const [doubts] = await doubtful.read({ count: 1 });
    return queue.reduce(
      subGroups(doubts),
      'sum',
      search,
      coordinates,
      doubtful,
      tiles,
      members,
      homes,
      driftsOnDevice,
      gapsOnDevice,
      labels,
      upper,
      lower,
      changes,
    );
  };
}

/** At least `count` sub-groups. */
function subGroups(count: number): LaunchRange {
  return { global: Math.ceil(count / SUB_GROUPS) * SUB_GROUPS * LANES, local: SUB_GROUPS * LANES };
}

function createKernels({ groups, tilesPerGroup, measure }: Tiling, { k, move }: Clusters, slack: number) {
  const up = 1 + slack;
  const down = 1 - slack;

  /** `share` is the first centre to measure from, and their number. */
  const measureGaps = kernel(
    (
      item,
      centres: Coordinates,
      tiles: Coordinates,
      members: Int32Array,
      gaps: Coordinates,
      share: Int32Array,
    ) => {
      const { lane } = item.subGroup;
      const nth = item.groupId * SUB_GROUPS + item.subGroup.id;
      if (nth >= share[1]) return;
      const centre = (share[0] + nth) | 0;
      let leastGap = Infinity;
      let group = 0;
      while (group < groups) {
        let least = Infinity;
        for (let i = 0; i < tilesPerGroup; i++) {
          const tile = group * tilesPerGroup + i;
          const distance = measure(centres, centre, tiles, tile, lane);
          least = distance < least && members[tile * LANES + lane] !== centre ? distance : least;
        }
        const gap = Math.sqrt(item.subGroup.reduce(least, 'min')) * down;
        gaps[centre * (groups + 1) + group++] = gap;
        leastGap = Math.min(leastGap, gap);
      }
      gaps[centre * (groups + 1) + groups] = leastGap;
    },
    { precision, uses: () => [SUB_GROUPS, LANES, groups, tilesPerGroup, down, measure] },
  );

  const loosen = kernel(
    (
      item,
      labels: Int32Array,
      upper: Coordinates,
      lower: Coordinates,
      drifts: Coordinates,
      gaps: Coordinates,
      doubtful: Int32Array,
    ) => {
      const row = item.globalId;
      const label = Math.max(labels[row], 0);
      const drift = drifts[label];
      const own = (upper[row] + drift) * up;
      const most = drifts[k];
      const secondMost = drifts[k + 1];
      const byDrift = lower[row] - (drift === most ? secondMost : most);
      const byGap = gaps[(Math.imul(label, groups + 1) + groups) | 0] - own;
      const rival = (byDrift < byGap ? byGap : byDrift) * down;
      upper[row] = own;
      // The search loosens the bound of a point in doubt group by group.
      lower[row] = own < rival ? rival : lower[row];
      if (!(own < rival)) doubtful[(1 + Atomics.add(doubtful, 0, 1)) | 0] = row;
    },
    { precision, uses: () => [k, groups, up, down] },
  );

  const search = kernel(
    (
      item,
      all: Coordinates,
      doubtful: Int32Array,
      tiles: Coordinates,
      members: Int32Array,
      homes: Int32Array,
      drifts: Coordinates,
      gaps: Coordinates,
      labels: Int32Array,
      upper: Coordinates,
      lower: Coordinates,
      changes: Float64Array,
    ) => {
      const { lane } = item.subGroup;
      const nth = item.groupId * SUB_GROUPS + item.subGroup.id;
      if (nth >= doubtful[0]) return 0;
      const row = doubtful[1 + nth];
      const bound = lower[row];
      const loosened = (bound - drifts[k]) * down;
      const label = labels[row];
      let winner = Math.max(label, 0);
      const home = homes[winner];
      let winningLane = 0;
      let best = Infinity;
      let own = Infinity;
      let leastSkipped = Infinity;
      // The best two that this lane has seen.
      let least = Infinity;
      let second = Infinity;
      let step = -1;
      while (++step < groups) {
        const group = step === 0 ? home : step <= home ? step - 1 : step;
        const byGap = gaps[(Math.imul(winner, groups + 1) + group) | 0] - own;
        const drift = drifts[(k + 2 + group) | 0];
        const byDrift = bound - drift;
        // A skip that used up most of the margin would leave the point in doubt next time too.
        if (byGap * down > own || (bound - MARGIN_PER_DRIFT * drift) * down > own) {
          const beyond = byGap > byDrift ? byGap : byDrift;
          leastSkipped = beyond < leastSkipped ? beyond : leastSkipped;
          continue;
        }
        for (let i = 0; i < tilesPerGroup; i++) {
          const tile = (Math.imul(group, tilesPerGroup) + i) | 0;
          const distance = measure(all, row, tiles, tile, lane);
          const beaten = distance < least ? least : distance;
          second = beaten < second ? beaten : second;
          least = distance < least ? distance : least;
          if (!item.subGroup.reduce(distance <= best, 'any')) continue;
          const here = item.subGroup.reduce(distance, 'min');
          const centre = members[(Math.imul(tile, LANES) + lane) | 0];
          // The lane rides along in the low four bits.
          const first = item.subGroup.reduce(((distance === here ? centre : k) << 4) | lane, 'min');
          const wins = here < best || first >> 4 < winner;
          winner = wins ? first >> 4 : winner;
          winningLane = wins ? first & 15 : winningLane;
          best = here;
          own = Math.sqrt(best) * up;
        }
        if (step === 0 && own < loosened) {
          upper[row] = own;
          lower[row] = loosened;
          return 0;
        }
      }
      const rival = Math.sqrt(item.subGroup.reduce(lane === winningLane ? second : least, 'min'));
      labels[row] = winner;
      upper[row] = own;
      lower[row] = (leastSkipped < rival ? leastSkipped : rival) * down;
      if (winner === label) return 0;
      move(changes, all, row, label, winner, lane, LANES);
      return 1 / LANES;
    },
    {
      precision,
      uses: () => [SUB_GROUPS, LANES, MARGIN_PER_DRIFT, k, groups, tilesPerGroup, up, down, measure, move],
    },
  );

  return { measureGaps, loosen, search };
}
