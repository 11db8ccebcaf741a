// @ts-nocheck
import { createQueue, init, kernel } from 'tsmpi';

const STEPS = 46080;

const height = kernel((item, first: number, width: number) => {
  const x = (first + item.globalId + 0.5) * width;
  return 4 / (1 + x * x);
});

const world = await init();
const queue = await createQueue();
const { start, count } = world.block(STEPS);
const pi = await world.reduce((await queue.reduce(count, 'sum', height, start, 1 / STEPS)) / STEPS, 'sum');
if (world.rank === 0) console.log(pi);
