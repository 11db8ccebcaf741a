// Checks each small collective, and prints the most frames that any rank sent and received in it.
import assert from 'node:assert/strict';
import { init } from 'tsmpi';
import { range } from './checks/arrays.ts';

const sumBelow = (n) => (n * (n - 1)) / 2;

/** Each gives its outcome, and what that should be. */
const CALLS = {
  barrier: (comm) => [comm.barrier(), undefined],
  broadcast: (comm) => [comm.broadcast(comm.rank, { root: 5 }), 5],
  reduce: (comm) => [comm.reduce(comm.rank, 'sum'), comm.rank ? undefined : sumBelow(comm.size)],
  allreduce: (comm) => [comm.allreduce(comm.rank, 'sum'), sumBelow(comm.size)],
  scan: (comm) => [comm.scan(comm.rank, 'sum'), sumBelow(comm.rank + 1)],
  reduceScatter: (comm) => [
    comm.reduceScatter(Int32Array.from(range(comm.size)), 'sum'),
    Int32Array.of(comm.rank * comm.size),
  ],
  gather: (comm) => [comm.gather(comm.rank), comm.rank ? undefined : range(comm.size)],
  scatter: (comm) => [comm.scatter(range(comm.size)), comm.rank],
  allgather: (comm) => [comm.allgather(comm.rank), range(comm.size)],
  exchange: (comm) => [
    comm.exchange(range(comm.size, (to) => comm.rank * 100 + to)),
    range(comm.size, (from) => from * 100 + comm.rank),
  ],
};

const world = await init();
const frames = {};
const handled = () => world.traffic().sent + world.traffic().received;
for (const [name, call] of Object.entries(CALLS)) {
  const before = handled();
  const [outcome, expected] = call(world);
  assert.deepEqual(await outcome, expected, name);
  frames[name] = await world.allreduce(handled() - before, 'max');
}
if (world.rank === 0) console.log(JSON.stringify(frames));
