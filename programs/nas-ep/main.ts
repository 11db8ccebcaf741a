// NAS EP, the embarrassingly parallel benchmark: Gaussian pairs by the polar method, summed and counted in
// square rings.
import { createQueue, init, kernel } from 'tsmpi';
import { conclude, MODULUS, MULTIPLIER, multiply, readClass, skipAhead } from '../nas.ts';

const SEED = 271828183;
const TOLERANCE = 1e-8;
const CLASSES = {
  S: { pairs: 2 ** 24, sx: -3.24783465203474e3, sy: -6.958407078382297e3 },
  W: { pairs: 2 ** 25, sx: -2.863319731645753e3, sy: -6.320053679109499e3 },
};
const RINGS = 10;
const PAIRS_PER_BATCH = 256;

/** `totals` holds the count in each ring, and then the sums of x and of y. */
const batch = kernel(
  (item, firstBatch: number, totals: Float64Array) => {
    const counts = new Int32Array(RINGS);
    let state = skipAhead(SEED, 2 * PAIRS_PER_BATCH * (firstBatch + item.globalId));
    let sx = 0;
    let sy = 0;
    for (let pair = 0; pair < PAIRS_PER_BATCH; pair++) {
      state = multiply(state, MULTIPLIER);
      const u = 2 * (state / MODULUS) - 1;
      state = multiply(state, MULTIPLIER);
      const v = 2 * (state / MODULUS) - 1;
      const square = u * u + v * v;
      if (square > 1) continue;
      const factor = Math.sqrt((-2 * Math.log(square)) / square);
      sx += u * factor;
      sy += v * factor;
      counts[(Math.max(Math.abs(u), Math.abs(v)) * factor) | 0]++;
    }
    for (let ring = 0; ring < RINGS; ring++) totals[ring] += counts[ring];
    totals[RINGS] += sx;
    totals[RINGS + 1] += sy;
  },
  { uses: () => [SEED, RINGS, PAIRS_PER_BATCH, MULTIPLIER, MODULUS, multiply, skipAhead] },
);

const world = await init();
const name = await readClass(world, 'nas-ep', 'Runs and verifies EP of the NAS Parallel Benchmarks.');
const expected = CLASSES[name];
const queue = await createQueue();

await world.barrier();
const began = world.time();
const { start, count } = world.block(expected.pairs / PAIRS_PER_BATCH);
const mine = new Float64Array(RINGS + 2);
await queue.parallelFor(count, batch, start, mine);
const totals = await world.allreduce(mine, 'sum');
const seconds = world.time() - began;

const counts = totals.subarray(0, RINGS);
const sums = { sx: totals[RINGS], sy: totals[RINGS + 1] };
if (world.rank === 0) {
  console.log(`NAS EP class ${name}: ${expected.pairs} pairs, ${world.size} × ${queue.device.name}`);
  console.log(`Gaussian pairs: ${counts.reduce((a, b) => a + b)}\ncounts: ${counts.join(' ')}`);
  console.log(`sx = ${sums.sx.toExponential(15)}\nsy = ${sums.sy.toExponential(15)}`);
}
const faults = (['sx', 'sy'] as const)
  .filter((sum) => !(Math.abs(sums[sum] / expected[sum] - 1) <= TOLERANCE))
  .map((sum) => `${sum} should be ${expected[sum]}`);
conclude(world, 2 * expected.pairs, seconds, faults);
