// Small programs for the simulation's tests. Rank 0 prints what the named one gives, as JSON.
import { setImmediate, setInterval, setTimeout } from 'node:timers/promises';
import { ANY_SOURCE, init } from 'tsmpi';
import { spin } from '../../support/spin.ts';

// The code after this `await` was scheduled before the rank had joined.
const [world] = await Promise.all([init(), setTimeout(process.argv[2] === 'compute' ? 1500 : 0)]);
const { rank, size } = world;

/** The virtual seconds that `work` takes on each rank. */
async function timed(work) {
  const start = world.time();
  await work();
  return world.gather(world.time() - start);
}

const scenes = {
  async hosts() {
    const neighbours = await world.splitByHost();
    return world.gather([world.host, neighbours.rank, neighbours.size, Number(process.env.TSMPI_LOCAL_RANK)]);
  },

  compute: () => timed(() => spin(100)),
  /** The process is held up as on a crowded machine, so the first timer fires late. */
  sleep: () =>
    timed(async () => {
      const late = setTimeout(100);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
      await late;
      let ticks = 0;
      for await (const _ of setInterval(25)) if (++ticks === 4) break;
    }),

  /** The message travels while the rank computes in slices. */
  overlap: () =>
    timed(async () => {
      const arrival = world.sendrecv(rank, 1 - rank, 1 - rank);
      for (let slice = 0; slice < 10; slice++) await setImmediate(spin(20));
      await arrival;
    }),

  async steps() {
    for (let step = 0; step < 4; step++) {
      spin(50);
      await world.barrier();
      if (rank === 0) console.log(`step ${step}`);
    }
  },

  async race() {
    if (rank > 0) return Promise.all([0, 1, 2].map((serial) => world.send([rank, serial], 0)));
    const order = [];
    while (order.length < 3 * (size - 1)) order.push(await world.recv(ANY_SOURCE));
    return order;
  },

  farm: () => world.map(Array.from({ length: 30 }), () => (spin(10), rank)),

  async poll() {
    if (rank > 0) return world.send('late', 0);
    while (!world.tryProbe(1)) await setImmediate();
    return [await world.recv(1), world.time()];
  },

  async everything() {
    const shared = await world.sharedArray(Int32Array, 100);
    await shared.fetchAdd(99, rank);
    const sorted = await world.sort(
      Int32Array.from({ length: 50_000 }, (_, i) => (i * size + size - rank) | 0),
    );
    const joined = await world.allreduce(`${rank}`, (a, b) => a + b);
    return [await shared.reduce('sum'), sorted[0], sorted.at(-1), joined];
  },

  /** All ranks wait for its kernels to load, with no message under way. */
  largeSum: async () => (await world.allreduce(new Float64Array(1 << 16), 'sum')).length,

  deadlock: () => world.recv((rank + 1) % size),

  async exit() {
    if (rank === 0) return world.recv(1);
    await world.send('last words', 0);
    process.exit(0);
  },

  async endless() {
    if (rank === 1) for (;;);
    await world.barrier();
  },
};

const result = await scenes[process.argv[2]]();
if (rank === 0 && result !== undefined) console.log(JSON.stringify(result));
