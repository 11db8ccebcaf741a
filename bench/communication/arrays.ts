// Our worker for typed arrays.
import { free, type TypedArray } from 'tsmpi';
import { serve } from '../workers/worker.ts';
import { arrayCall, type ArrayInput, type Outcome } from './array-calls.ts';
import { timeCalls, type Timing } from './timing.ts';
import { everyone, total, world } from './world.ts';

/** Any typed array, seen as one that holds whatever `element` gives. */
interface Elements {
  [index: number]: number | bigint;
  fill(value: number | bigint): unknown;
}

const PATTERN = 11;

await serve<ArrayInput & Timing & { split: boolean }>(async (request) => {
  const comm = request.split ? (await world.split(world.rank % 2, -world.rank))! : world;
  const { input, output, call } = arrayCall(comm, request);
  const element = typeof input[0] === 'bigint' ? BigInt : Number;
  const digits = Array.from({ length: PATTERN }, (_, i) => element(i + 1));
  const [source, target]: Elements[] = [input, output];

  const workload = {
    async run(calls: number): Promise<void> {
      for (let i = 0; i < calls; i++) {
        source[0] = digits[i & 7];
        await call();
      }
    },
    rewrite(value: number): void {
      source.fill(digits[value]);
      target.fill(digits[value]);
    },
  };
  const value = await timeCalls(everyone, workload, request);

  workload.rewrite(0);
  for (let i = 0; i < input.length; i++) source[i] = digits[(i + 3 * comm.rank) % PATTERN];
  const check = await total(digest(await call()));
  if (request.memory === 'alloc') [input, output].forEach(free);
  return { value, check };
}, world.rank === 0);

function digest(outcome: Outcome): number {
  const parts: TypedArray[] = Array.isArray(outcome) ? outcome : outcome ? [outcome] : [];
  let sum = 0;
  let index = 0;
  for (const part of parts) {
    for (let i = 0; i < part.length; i++) sum += Number(part[i]) * ((index++ % 251) + 1);
  }
  return sum;
}
