// Steps of computing and talking, in which rank 2 computes the longest.
import { alloc, init } from 'tsmpi';
import { spin } from '../../support/spin.ts';

const world = await init();
const { rank, size } = world;
const sums = alloc(Float64Array, 1 << 14);
await world.barrier();
for (let step = 0; step < 5; step++) {
  spin(rank === 2 ? 40 : 4);
  await world.sendrecv(new Uint8Array(100_000), (rank + 1) % size, (rank + size - 1) % size, { tag: step });
  await world.allreduce(sums, 'sum', { into: sums });
}
await world.gather(rank);
