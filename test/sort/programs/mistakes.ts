// Makes the mistake that its argument names.
import { init } from 'tsmpi';

const world = await init();
const numbers = Array.from({ length: 500 }, (_, i) => (i * 7919 + world.rank) % 1000);
const MISTAKES = {
  types: () => world.sort(world.rank === 2 ? new Float32Array(4) : new Int32Array(4)),
  values: () => world.sortByKey(new Int32Array(2), world.rank === 1 ? ['a', 'b'] : new Uint8Array(2)),
  compare: () => world.sort(numbers, { compare: world.rank === 1 ? (a, b) => b - a : undefined }),
  lengths: () => world.sortByKey(new Int32Array(3), new Int32Array(world.rank === 1 ? 2 : 3)),
  notAnArray: () => world.sort('text'),
  unordered: () => world.sort([{ a: 1 }, { a: 2 }]),
  inconsistent: () => world.sort(numbers, { compare: (a, b) => (world.rank === 1 ? a - b : b - a) }),
};
await MISTAKES[process.argv[2]]();
