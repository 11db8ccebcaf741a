// Random checked calls between random naps, until a file appears. Arguments: a seed and that file's path.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { init } from 'tsmpi';
import { farm } from '../../comm/programs/checks/farm.ts';
import { messages } from '../../comm/programs/checks/messages.ts';
import { repeats } from '../../comm/programs/checks/repeats.ts';
import { scalars } from '../../comm/programs/checks/scalars.ts';
import { sharedArrays } from '../../comm/programs/checks/shared-arrays.ts';
import { sorting } from '../../comm/programs/checks/sorting.ts';
import { typedCalls } from '../../comm/programs/checks/typed-calls.ts';
import { seeded } from '../../support/random.ts';

const [seed, stopFile] = process.argv.slice(2);
console.log('rank', process.env.TSMPI_RANK, 'is', process.pid);
const world = await init();
const random = seeded(Number(seed));
const own = seeded(Number(seed) * 64 + world.rank);

/** Naps of about the time for which a rank spins, so that messages race with its falling asleep. */
async function wakeUps() {
  const { rank, size } = world;
  for (let step = 0; step < 20; step++) {
    const nap = own.pick([0, 0, 0.4, 6, 12]) * own.next();
    if (nap > 6) await sleep(nap - 6);
    else Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, nap);
    if (step % 2) assert.equal(await world.allreduce(step, 'sum'), step * size);
    else assert.equal(await world.sendrecv(step, (rank + 1) % size, (rank + size - 1) % size), step);
  }
}

/** The paths of this process's sockets, none of which may outlast the job. */
function socketPaths() {
  const inodes = readdirSync('/proc/self/fd').map(
    (fd) => `${statSync(`/proc/self/fd/${fd}`, { throwIfNoEntry: false })?.ino}`,
  );
  const rows = readFileSync('/proc/net/unix', 'utf8').matchAll(/ (\d+) (\/.*)$/gm);
  return [...rows].filter(([, inode]) => inodes.includes(inode)).map(([, , path]) => path);
}

const CHECKS = [
  typedCalls,
  typedCalls,
  repeats,
  wakeUps,
  wakeUps,
  messages,
  scalars,
  sharedArrays,
  sorting,
  farm,
];

for (const path of socketPaths()) console.log('socket', path);
console.log('joined');
do await random.pick(CHECKS)(world, random, 0.08);
while (!(await world.allreduce(existsSync(stopFile), 'any')));
console.log('done');
