// Runs the program that the arguments name, and prints last how long its slowest rank took by `world.time()`.
import { init } from 'tsmpi';

const world = await init();
process.argv.splice(1, 1);
await world.barrier();
const start = world.time();
await import(process.argv[1]);
const seconds = await world.allreduce(world.time() - start, 'max');
if (world.rank === 0) console.log(seconds);
