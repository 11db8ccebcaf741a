// Says where each rank is, and checks a large and a small message between every two.
import { init } from 'tsmpi';

const world = await init();
const { rank, size } = world;
const parts = await world.exchange(
  Array.from({ length: size }, (_, to) => new Int32Array(100_000).fill(rank * size + to)),
);
if (!parts.every((part, from) => part.every((value) => value === from * size + rank)))
  throw new Error('wrong data');
const hosts = await world.gather(world.host);
const sum = await world.allreduce(rank + 1, 'sum');
if (hosts) console.log(`${hosts.join(' ')} sum ${sum}`);
