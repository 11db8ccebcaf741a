// Sums one array in seven ways, with a share of it on each rank, and checks and times each way.
import { createQueue, init } from 'tsmpi';
import { readOptions, wholeNumber } from '../options.ts';
import { CASCADE_STRIDE, sequentialSum, variantsFor } from './variants.ts';

/** Element i is (i mod PERIOD) × STEP. */
const PERIOD = 16;
const STEP = 0.01;

const [world, queue] = await Promise.all([init(), createQueue()]);
const { length } = await readOptions(world, {
  name: 'reduction',
  summary: 'Sums an array of 32-bit floats in seven ways, and checks and times each.',
  options: {
    length: { default: 2 ** 24, describe: 'The number of elements', coerce: wholeNumber('--length', 0) },
  },
  examples: [['--length 1000003', 'Sum an array that fills no whole number of tiles']],
});

const { start, count } = world.block(length);
const values = new Float32Array(count);
for (let at = 0; at < count; at++) values[at] = ((start + at) % PERIOD) * STEP;

const triangle = (n: number): number => (n * (n - 1)) / 2;
const expected = (Math.floor(length / PERIOD) * triangle(PERIOD) + triangle(length % PERIOD)) * STEP;
// Each 32-bit addition may round, and the cascade has the longest chain of them.
const tolerance = (32 + length / CASCADE_STRIDE) * 2 ** -24 * expected;

if (world.rank === 0) console.log(`Summing ${length} values on ${world.size} × ${queue.device.name}`);
const variants = {
  sequential: () => Promise.resolve(sequentialSum(values)),
  ...variantsFor(queue, queue.buffer(values)),
};
for (const [name, sum] of Object.entries(variants)) {
  // The first run compiles.
  await sum();
  await world.barrier();
  const started = world.time();
  const total = await world.allreduce(await sum(), 'sum');
  const milliseconds = 1000 * (world.time() - started);
  const right = Math.abs(total - expected) <= tolerance;
  if (!right) process.exitCode = 1;
  const verdict = right ? 'passed' : `FAILED: expected ${expected}`;
  if (world.rank === 0) {
    console.log(
      `${name.padEnd(13)}${total.toFixed(3).padStart(16)}${milliseconds.toFixed(2).padStart(10)} ms  ${verdict}`,
    );
  }
}
