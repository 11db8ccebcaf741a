// Counts the messages of the busiest rank in a small collective, in units of log₂ N.
import { serve } from '../workers/worker.ts';
import { arrayCall, type ArrayInput } from './array-calls.ts';
import { world } from './world.ts';

/** More than the messages of the two barriers, so that rounding down leaves those out. */
const CALLS = 16;

await serve<ArrayInput>(async (request) => {
  const { call } = arrayCall(world, request);
  await world.barrier();
  const before = world.traffic();
  await world.barrier();
  for (let i = 0; i < CALLS; i++) await call();
  const after = world.traffic();
  await world.barrier();
  const messages = Math.max(after.sent - before.sent, after.received - before.received);
  const most = await world.allreduce(Math.floor(messages / CALLS), 'max');
  return { value: most / Math.log2(world.size), check: Math.sign(most) };
}, world.rank === 0);
