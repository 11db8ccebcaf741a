// Integrates 4 / (1 + x²) from 0 to 1 by the midpoint rule, with a share of the steps on each rank.
import { createQueue, init, kernel } from 'tsmpi';
import { readOptions, wholeNumber } from '../options.ts';
import { createProgress } from '../progress.ts';

/** Short enough to show progress between launches. */
const STEPS_PER_LAUNCH = 2 ** 28;

const height = kernel((item, first: number, width: number) => {
  const x = (first + item.globalId + 0.5) * width;
  return 4 / (1 + x * x);
});

const [world, queue] = await Promise.all([init(), createQueue()]);
const { steps } = await readOptions(world, {
  name: 'pi',
  summary: 'Computes pi as an integral, with a share of the steps on each rank.',
  options: {
    steps: { default: 46_080, describe: 'The number of steps', coerce: wholeNumber('--steps', 1, 1e12) },
  },
  examples: [['--steps 1e10', 'Take ten billion steps']],
});
console.log(`rank ${world.rank} of ${world.size} runs on ${world.host}, with ${queue.device.name}`);

const { start, count } = world.block(steps);
const progress = createProgress(world.rank);
const sums = new Float64Array(Math.ceil(count / STEPS_PER_LAUNCH));
for (let launch = 0; launch < sums.length; launch++) {
  const done = launch * STEPS_PER_LAUNCH;
  progress.update('integrating', done / count);
  sums[launch] = await queue.reduce(
    Math.min(STEPS_PER_LAUNCH, count - done),
    'sum',
    height,
    start + done,
    1 / steps,
  );
}
progress.clear();

const pi = await world.reduce(pairwiseSum(sums) / steps, 'sum');
if (world.rank === 0) console.log(`pi = ${pi}`);

function pairwiseSum(terms: Float64Array): number {
  const half = terms.length >> 1;
  return half === 0
    ? (terms[0] ?? 0)
    : pairwiseSum(terms.subarray(0, half)) + pairwiseSum(terms.subarray(half));
}
