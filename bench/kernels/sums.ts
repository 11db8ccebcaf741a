// pi, the ways to sum an array, and the launch of a tiny kernel.
import { alloc, createQueue, kernel } from 'tsmpi';
import { variantsFor } from '../../programs/reduction/variants.ts';
import { secondsPerCall, serve } from '../workers/worker.ts';
import { height } from './height.ts';

const element = kernel((item, values: Float32Array) => values[item.globalId]);

const queue = await createQueue();

await serve<{ work: string; length: number; ordinary?: boolean }>(
  async ({ work, length, ordinary, budget }) => {
    if (work === 'pi') {
      const start = performance.now();
      const sum = await queue.reduce(length, 'sum', height, 1 / length);
      return { value: (performance.now() - start) / 1000, check: sum / length };
    }
    const values = ordinary ? new Float32Array(length) : alloc(Float32Array, length);
    for (let at = 0; at < length; at++) values[at] = (at % 16) * 0.01;
    const sum =
      work === 'sum'
        ? () => queue.reduce(length, 'sum', element, values)
        : variantsFor(queue, queue.buffer(values))[work];
    return { check: await sum(), value: await secondsPerCall(sum, budget) };
  },
);
