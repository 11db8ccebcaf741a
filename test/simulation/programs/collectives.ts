// Prints the virtual time of each operation, from the first rank's start to the last one's end, as JSON.
// Arguments: how often to try each, and the sizes in bytes.
import { init } from 'tsmpi';

// The last rank only tells the others when to start, which a barrier would not do at one moment.
const everyone = await init();
const starter = everyone.size - 1;
const isStarter = everyone.rank === starter;
const world = await everyone.split(Number(isStarter));
const { rank, size } = world;
const [tries, ...sizes] = process.argv.slice(2).map(Number);
const times = {};
const EMPTY = new Uint8Array(0);

for (const bytes of sizes) {
  const whole = new Float64Array(bytes / 8);
  const part = whole.subarray(0, whole.length / size);
  const into = new Float64Array(whole.length);
  const next = Array.from({ length: size }, (_, i) => (i + 1) % size);
  const operations = {
    async pingPong() {
      if (rank === 0) await world.send(whole, size - 1).then(() => world.recv(size - 1, { into }));
      if (rank === size - 1) await world.send(await world.recv(0, { into }), 0);
    },
    barrier: () => world.barrier(),
    broadcast: () => world.broadcast(whole, { into }),
    reduce: () => world.reduce(whole, 'sum', { into }),
    allreduce: () => world.allreduce(whole, 'sum', { into }),
    scan: () => world.scan(whole, 'sum', { into }),
    exscan: () => world.exscan(whole, 'sum', { into }),
    reduceScatter: () => world.reduceScatter(whole, 'sum', { into }),
    gather: () => world.gather(part, { into }),
    allgather: () => world.allgather(part, { into }),
    scatter: () => world.scatter(whole, { into }),
    exchange: () => world.exchange(whole, { into }),
    permute: () => world.permute(whole, next, { into }),
  };
  for (const [name, operation] of Object.entries(operations)) {
    // The least leaves out the time in which this code is compiled.
    for (let repeat = 0; repeat < tries; repeat++) {
      for (let dest = 0; isStarter && dest < starter; dest++) await everyone.recv(dest);
      for (let dest = 0; isStarter && dest < starter; dest++) await everyone.send(EMPTY, dest);
      if (!isStarter) await everyone.sendrecv(EMPTY, starter, starter);
      const start = world.time();
      if (!isStarter) await operation();
      const end = world.time();
      await world.barrier();
      const [first, last] = await world.allreduce(Float64Array.of(-start, end), 'max');
      times[`${name} ${bytes}`] = Math.min(times[`${name} ${bytes}`] ?? Infinity, first + last);
    }
  }
}
if (everyone.rank === 0) console.log(JSON.stringify(times));
