// The last rank holds its thread for a minute, as a long computation does, while a large message waits for it.
import { init } from 'tsmpi';

const world = await init();
await world.barrier();
if (world.rank === world.size - 1) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);
const sums = await world.allreduce(new Float64Array(4_000_000).fill(1), 'sum');
if (world.rank === 0) console.log(`sum ${sums.at(-1)}`);
