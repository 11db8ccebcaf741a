// pi, the sums and users' kernels, on data that stays on the GPU.
import { createQueue, type DeviceBuffer, type NumberArray } from 'tsmpi';
import { variantsFor } from '../../programs/reduction/variants.ts';
import { height } from '../kernels/height.ts';
import { digest } from '../kernels/workload.ts';
import { launcherOf, WORKLOADS } from '../kernels/workloads.ts';
import { secondsPerCall, serve } from '../workers/worker.ts';

interface Job {
  /** Runs the work once, and gives its digest. */
  check(): Promise<number>;
  run: () => Promise<unknown>;
}

const queue = await createQueue({ device: 'cuda' });

function pi(steps: number): Job {
  const run = (): Promise<number> => queue.reduce(steps, 'sum', height, 1 / steps);
  return { run, check: async () => (await run()) / steps };
}

function sum(variant: string, length: number): Job {
  const values = new Float32Array(length);
  for (let at = 0; at < length; at++) values[at] = (at % 16) * 0.01;
  const run = variantsFor(queue, queue.buffer(values))[variant];
  return { run, check: run };
}

function usersKernel(name: string, scale: number): Job {
  const workload = WORKLOADS[name](Float32Array, scale);
  const args = workload.args.map((arg) => (ArrayBuffer.isView(arg) ? queue.buffer(arg as NumberArray) : arg));
  const run = launcherOf(queue, workload, 'f32', args);
  return {
    run,
    check: () => run().then(async () => digest(await (args[workload.output!] as DeviceBuffer).read())),
  };
}

await serve<{ work: string; size: number }>(async ({ work, size, budget }) => {
  const job = work === 'pi' ? pi(size) : (work in WORKLOADS ? usersKernel : sum)(work, size);
  return { check: await job.check(), value: await secondsPerCall(job.run, budget) };
});
