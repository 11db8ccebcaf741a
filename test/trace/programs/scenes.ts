// Small programs for the trace's tests.
import { setTimeout } from 'node:timers/promises';
import { createQueue, init, kernel } from 'tsmpi';

const world = await init();
const { rank } = world;

const scenes = {
  async overlapping() {
    const first = world.recv(1 - rank, { tag: 1 });
    const second = world.recv(1 - rank, { tag: 2 });
    await setTimeout(20);
    const sending = async () => {
      for (const tag of [1, 2]) await setTimeout(20).then(() => world.send(tag, 1 - rank, { tag }));
    };
    await Promise.all([first, second, sending()]);
    await world.map([1, 2, 3], (item) => setTimeout(item));
  },

  async kernels() {
    const queue = await createQueue();
    const fill = kernel(function fill(item, out: Float64Array) {
      out[item.globalId] = item.globalId;
    });
    const out = new Float64Array(1000);
    await Promise.all([queue.parallelFor(1000, fill, out), queue.parallelFor(500, fill, out)]);
    await queue.reduce(
      1000,
      'sum',
      kernel((item, values: Float64Array) => values[item.globalId]),
      out,
    );
  },

  async many() {
    for (let i = 0; i < 40_000; i++) await world.allreduce(1, 'sum');
  },

  /** Rank 1 fails, as the second argument says, while rank 0 waits. */
  async failing() {
    await world.barrier();
    if (rank === 0) return world.recv(1, { tag: 7 });
    await setTimeout(200);
    if (process.argv[3] === 'throw') throw new Error('broken');
    if (process.argv[3] === 'kill') process.kill(process.pid, 'SIGKILL');
    await world.recv(0);
  },
};

await scenes[process.argv[2]]();
