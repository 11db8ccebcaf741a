// One rank makes another collective than the rest. The seed in its argument chooses who, which and when.
import { setTimeout as sleep } from 'node:timers/promises';
import { init } from 'tsmpi';
import { seeded } from '../../support/random.ts';
import { HOMES, range } from './checks/arrays.ts';

const world = await init();
const random = seeded(Number(process.argv[2]));

const reduction = (name) => [({ data, op, root }) => world[name](data, op, { root }), 'op', 'Type', 'length'];

/** Each call, and the choices on which its ranks must agree. */
const CALLS = [
  ...['allreduce', 'scan', 'exscan', 'reduceScatter'].map(reduction),
  [...reduction('reduce'), 'root'],
  ...['broadcast', 'gather', 'scatter'].map((name) => [
    ({ data, root }) => world[name](data, { root }),
    'root',
  ]),
  ...['allgather', 'exchange'].map((name) => [({ data }) => world[name](data)]),
  [({ data }) => world.permute(data, range(world.size).reverse())],
  [({ data }) => world.sort(data), 'Type'],
  [({ Type, length }) => world.sharedArray(Type, length), 'Type', 'length'],
  [({ root }) => world.map([1], Boolean, { root }), 'root'],
  [() => world.barrier()],
  [() => world.dup()],
];
const CHOICES = {
  kind: CALLS,
  root: range(world.size),
  op: ['sum', 'max'],
  Type: [Int32Array, Float32Array, Float64Array],
  length: [0, 1, 2, 300, 9000, 200_000],
};

function call({ kind: [make], ...choices }) {
  const data = HOMES[random.pick(['ordinary', 'alloc'])](choices.Type, choices.length);
  return make({ data, ...choices });
}

const usual = Object.fromEntries(Object.entries(CHOICES).map(([name, all]) => [name, random.pick(all)]));
const changed = random.pick(['kind', ...usual.kind.slice(1)]);
const odd = { ...usual, [changed]: random.pick(CHOICES[changed].filter((one) => one !== usual[changed])) };
const [oddRank, lateRank] = [random.below(world.size), random.below(2 * world.size)];
const callsAfter = random.pick([0, 1, 40]);

for (let round = random.pick([0, 3]); round > 0; round--) await call(usual);
if (world.rank === lateRank) await sleep(20);
await call(world.rank === oddRank ? odd : usual);
for (let round = 0; round < callsAfter; round++) await world.broadcast(round);
