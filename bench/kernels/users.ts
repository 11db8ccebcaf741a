// A user's kernel, on a queue or as a plain loop.
import { alloc, createQueue, type NumberArray, type Precision } from 'tsmpi';
import { secondsPerCall, serve } from '../workers/worker.ts';
import { digest } from './workload.ts';
import { launcherOf, plainLoopOf, WORKLOADS } from './workloads.ts';

interface Input {
  name: string;
  data: Precision;
  /** Absent for plain JavaScript. */
  precision?: Precision;
  inHeap?: boolean;
  /** Time the first launch of a new kernel, less a later launch. */
  compile?: boolean;
}

function intoHeap(arg: unknown): unknown {
  if (!ArrayBuffer.isView(arg)) return arg;
  const array = arg as NumberArray;
  const copy = alloc(array.constructor as Float64ArrayConstructor, array.length);
  copy.set(array);
  return copy;
}

await serve<Input>(async ({ name, data, precision, inHeap, compile, budget }) => {
  const workload = WORKLOADS[name](data === 'f32' ? Float32Array : Float64Array, compile ? 1 / 64 : 1);
  const args = inHeap ? workload.args.map(intoHeap) : workload.args;
  const run = precision ? launcherOf(await createQueue(), workload, precision, args) : plainLoopOf(workload);
  const start = performance.now();
  const sum = await run();
  const first = (performance.now() - start) / 1000;
  const check = workload.output === undefined ? sum! : digest(args[workload.output] as NumberArray);
  const later = await secondsPerCall(run, budget);
  return { value: compile ? first - later : later, check };
});
