// The last rank goes wrong in the way that the argument names, while the others wait for it.
import { init } from 'tsmpi';

const [how] = process.argv.slice(2);
const { TSMPI_RANK, TSMPI_SIZE, PMI_RANK, PMI_SIZE } = process.env;
const isLast = Number(TSMPI_RANK ?? PMI_RANK) === Number(TSMPI_SIZE ?? PMI_SIZE) - 1;
if (how === 'no-init' && isLast) process.exit(0);

const world = await init();
await world.barrier();
if (!isLast) {
  process.on('SIGTERM', () => {});
  await world.recv(world.size - 1, { tag: 5 });
}
console.log('last words');
if (how === 'exit-3') process.exit(3);
if (how === 'exit-0') process.exit(0);
if (how === 'exit-code') process.exitCode = 4;
if (how === 'throw') throw new RangeError('boom');
if (how === 'reject') void Promise.reject(new RangeError('boom'));
if (how === 'segfault') process.kill(process.pid, 'SIGSEGV');
if (how === 'kill') process.kill(process.pid, 'SIGKILL');
if (how === 'abort') world.abort(7, 'no good');
if (how === 'deadlock') await world.recv(0);
if (how === 'spin') for (;;);
