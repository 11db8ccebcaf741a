// Latency-bound: heat spreads along a short rod. Each step swaps the edge cells and sums the change.
import { init } from 'tsmpi';

const CELLS = 1000;
const STEPS = 100;

const world = await init();
const partner = 1 - world.rank;
const [edge, halo] = world.rank === 0 ? [CELLS, CELLS + 1] : [1, 0];
let [rod, next] = [0, 1].map(() => new Float64Array(CELLS + 2).fill(world.rank));
for (let step = 0; step < STEPS; step++) {
  rod[halo] = (await world.sendrecv<number>(rod[edge], partner, partner))!;
  let change = 0;
  for (let i = 1; i <= CELLS; i++) {
    next[i] = (rod[i - 1] + rod[i] + rod[i + 1]) / 3;
    change += Math.abs(next[i] - rod[i]);
  }
  [rod, next] = [next, rod];
  if ((await world.allreduce(change, 'sum')) === 0) break;
}
