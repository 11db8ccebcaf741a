// Bandwidth-bound: sorts random keys, half of which change ranks.
import { randomFillSync } from 'node:crypto';
import { init } from 'tsmpi';

const world = await init();
await world.sort(randomFillSync(new Uint32Array(1 << 23)));
