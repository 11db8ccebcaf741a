// Hot loops: one call, many times over with the same arrays and new contents, while some rank falls behind.
import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { ANY_SOURCE } from 'tsmpi';
import { HOMES, range } from './arrays.ts';

const sumBelow = (n) => (n * (n - 1)) / 2;
const before = ({ rank, size }) => (rank + size - 1) % size;
const after = ({ rank, size }) => (rank + 1) % size;

/** Rank `r` gives `base + r` in every element. Each makes the call, and says what the result's parts hold. */
const CALLS = [
  (comm, data, options, base) => [
    comm.allreduce(data, 'sum', options),
    [base * comm.size + sumBelow(comm.size)],
  ],
  (comm, data, options, base) => [
    comm.reduce(data, 'max', options),
    comm.rank === options.root ? [base + comm.size - 1] : [],
  ],
  (comm, data, options, base) => [
    comm.scan(data, 'sum', options),
    [base * (comm.rank + 1) + sumBelow(comm.rank + 1)],
  ],
  (comm, data, options, base) => [comm.broadcast(data, options), [base + options.root]],
  (comm, data, options, base) => [comm.allgather(data, options), range(comm.size, (rank) => base + rank)],
  (comm, data, options, base) => [
    comm.gather(data, options),
    range(comm.rank === options.root ? comm.size : 0, (rank) => base + rank),
  ],
  (comm, data, options, base) => [comm.scatter(Array(comm.size).fill(data), options), [base + options.root]],
  (comm, data, options, base) => [
    comm.exchange(Array(comm.size).fill(data), options),
    range(comm.size, (rank) => base + rank),
  ],
  (comm, data, options, base) => [
    comm.sendrecv(data, after(comm), before(comm), options),
    [base + before(comm)],
  ],
  (comm, data, options, base) => [
    comm.send(data, after(comm)).then(() => comm.recv(base % 3 ? before(comm) : ANY_SOURCE, options)),
    [base + before(comm)],
  ],
];

async function loop(comm, call, random) {
  const Type = random.pick([Float64Array, Float32Array, Int32Array]);
  // No length stands for a plain number.
  const length = random.pick([undefined, undefined, 1, 2, 8, 33, 130, 1024]);
  const make = (count) => length && HOMES[random.pick(['ordinary', 'alloc'])](Type, count);
  const [data, into] = [make(length), make(length * comm.size)];
  const options = { root: random.below(comm.size), into: random.below(3) ? into : undefined };
  const [laggard, lagsAt] = [random.below(comm.size), random.below(40)];
  let previous;
  for (let base = 0; base < 150; base++) {
    if (comm.rank === laggard && base === lagsAt) await setImmediate();
    const [outcome, parts] = call(comm, data?.fill(base + comm.rank) ?? base + comm.rank, options, base);
    const result = [(await outcome) ?? []].flat();
    const isRight = (values) => {
      const elements = length ? values.flatMap((part) => [part.length, part[0], part.at(-1)]) : values;
      const expected = !length
        ? parts
        : options.into && parts.length > 0
          ? [length * parts.length, parts[0], parts.at(-1)]
          : parts.flatMap((part) => [length, part, part]);
      return elements.join() === expected.join();
    };
    assert.ok(isRight(result), `${String(call)} went wrong in round ${base}, with ${Type.name}(${length})`);
    assert.ok(previous?.() ?? true, 'a result changed in the next call');
    if (!options.into) previous = () => isRight(result);
  }
}

export async function repeats(world, random, effort) {
  const comms = [world, world, await world.split(0, -world.rank)];
  for (let round = 0; round < effort * 4 * CALLS.length; round++) {
    await loop(random.pick(comms), random.pick(CALLS), random);
  }
}
