// Prints half the mean round trip between ranks 0 and 1, in seconds.
import { init } from 'tsmpi';

const TRIPS = 200;

const world = await init();
await world.barrier();
const start = world.time();
for (let trip = 0; trip < TRIPS; trip++) {
  if (world.rank === 0) await world.sendrecv(trip, 1, 1);
  else await world.send(await world.recv(0), 0);
}
if (world.rank === 0) console.log((world.time() - start) / TRIPS / 2);
