// Rank 0 waits for a message that comes late, and reports what the wait cost it.
import { setTimeout } from 'node:timers/promises';
import { init } from 'tsmpi';
import { serve } from '../workers/worker.ts';

const SECONDS = 1.5;
const world = await init();

await serve<{ figure: 'processor' | 'memory' }>(async ({ figure }) => {
  await world.barrier();
  const before = process.cpuUsage();
  if (world.rank === 1) await setTimeout(1000 * SECONDS);
  const check = await world.broadcast(world.rank === 1 ? 'woken' : '', { root: 1 });
  const { user, system } = process.cpuUsage(before);
  const figures = {
    processor: (100 * (user + system)) / (1e6 * SECONDS),
    memory: process.memoryUsage.rss() / 1e6,
  };
  return { value: figures[figure], check };
}, world.rank === 0);
