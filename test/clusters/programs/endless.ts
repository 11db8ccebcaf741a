// Passes numbered messages round a ring until something ends the job.
import { init } from 'tsmpi';

const world = await init();
const { rank, size } = world;
for (let lap = 0; ; lap++) {
  const received = await world.sendrecv(lap, (rank + 1) % size, (rank + size - 1) % size);
  if (received !== lap) throw new Error(`got ${String(received)} in lap ${lap}`);
  if (lap === 3) console.log(`running ${process.pid}`);
  await new Promise((resolve) => setTimeout(resolve, 10));
}
