// Shared arrays, against an ordinary array that every rank keeps as a model.
import assert from 'node:assert/strict';
import {
  ARRAY_TYPES,
  assertSameArray,
  blockOf,
  COMBINE,
  elementOperator,
  isBig,
  isFloat,
  operatorsOf,
  range,
  sample,
} from './arrays.ts';

/** Any of these makes earlier writes visible. */
const FENCES = [
  (comm) => comm.barrier(),
  (comm) => comm.broadcast(0),
  (comm) => comm.reduce(0, 'sum'),
  (comm) => comm.gather(0, { root: comm.size - 1 }),
  (comm) => comm.exscan(0, 'sum'),
  (comm) => comm.permute(0, range(comm.size)),
  (comm) => comm.allreduce(new Int8Array(0), 'sum'),
];

function ownersOf(length, size, block) {
  if (block !== undefined) return range(length, (index) => Math.floor(index / block) % size);
  return range(size).flatMap((rank) => Array(blockOf(length, size, rank).count).fill(rank));
}

async function checkArray(comm, random) {
  const { rank, size } = comm;
  const Type = random.pick(ARRAY_TYPES);
  const length = random.pick([0, 1, size + 1, random.below(300), random.below(300), 30_011]);
  const block = random.pick([undefined, undefined, 1, 3, 17, 1000]);
  const op = random.pick(operatorsOf(Type).filter((op) => op !== 'product' || !isFloat(Type)));
  const what = `${Type.name}(${length}) in blocks of ${block}, '${op}'`;
  const array = await comm.sharedArray(Type, length, { block });
  const owners = ownersOf(length, size, block);
  const indices = range(length).filter((index) => owners[index] === rank);
  assert.equal(array.length, length);
  assert.deepEqual(
    range(length, (index) => array.owner(index)),
    owners,
  );
  assert.deepEqual(
    range(array.local.length, (index) => array.globalIndex(index)),
    indices,
  );

  const fence = () => random.pick(FENCES)(comm);
  const pickRange = () => {
    const start = random.below(length + 1);
    return { start, count: random.below(length - start + 1) };
  };
  async function compare(shared, model, when) {
    assertSameArray(
      shared.local,
      Type.from(indices, (index) => model[index]),
      `${what} ${when}: local`,
    );
    const { start, count } = range(size, pickRange)[rank];
    assertSameArray(
      await shared.get(start, count),
      model.slice(start, start + count),
      `${what} ${when}: get`,
    );
    await fence();
  }
  await compare(array, new Type(length), 'at first');

  // Small integers, so that a float's sums are exact.
  const values = () => sample(Type, length, random.below(1000), op);
  const model = isFloat(Type) && op === 'sum' ? values().map((value) => (value % 32) >> 0) : values();
  const cuts = [0, ...range(size - 1, () => random.below(length + 1)), length].sort((a, b) => a - b);
  const turn = (rank + random.below(size)) % size;
  const put = array.put(cuts[turn], model.subarray(cuts[turn], cuts[turn + 1]));
  if (random.below(2)) await put;
  await fence();
  await compare(array, model, 'after put');

  const { start, count } = random.pick([pickRange(), { start: 0, count: length }]);
  const elements = model.subarray(start, start + count);
  if (count > 1 && op !== 'product') {
    const total =
      isBig(Type) || !['and', 'or', 'xor'].includes(op)
        ? elements.reduce(COMBINE[op])
        : Type.of(elements.reduce(COMBINE[op]))[0];
    assert.equal(await array.reduce(op, { start, count }), total, what);
    assert.equal(await array.reduce((first) => first, { start, count }), elements[0], what);
    assert.equal(await array.reduce((_, last) => last, { start, count }), elements.at(-1), what);
  }

  const prefixes = model.slice();
  const combine = elementOperator(Type, op);
  if (length > 0 && (op === 'all' || op === 'any')) prefixes[0] = combine(model[0], model[0]);
  for (let index = 1; index < length; index++) prefixes[index] = combine(prefixes[index - 1], model[index]);
  const other = await comm.sharedArray(Type, length, { block });
  await array.prefixReduce(op, { into: other });
  await compare(other, prefixes, 'after prefixReduce');
  await other.prefixReduce((first) => first);
  await compare(other, prefixes.fill(prefixes[0] ?? (isBig(Type) ? 0n : 0)), 'after prefixReduce in place');

  const byParity = (a, b) => Math.abs((Number(a) % 2) >> 0) - Math.abs((Number(b) % 2) >> 0);
  const order = length < 1000 ? random.pick([undefined, byParity]) : undefined;
  await array.sort({ compare: order });
  await compare(array, model.toSorted(order), 'after sort');
}

/** Every rank draws tickets from one counter at once, and no two are the same. */
async function checkTickets(comm, random) {
  const Type = random.pick([Int32Array, Uint16Array, Float32Array, Float64Array, BigInt64Array]);
  const counters = await comm.sharedArray(Type, comm.size + 2);
  const at = random.below(counters.length);
  const draw = () => counters.fetchAdd(at, isBig(Type) ? 1n : 1);
  const drawn = await Promise.all(range(30, draw));
  for (let count = 0; count < 20; count++) drawn.push(await draw());
  const tickets = (await comm.allgather(drawn)).flat().map(Number);
  assert.deepEqual(
    tickets.sort((a, b) => a - b),
    range(50 * comm.size),
  );
}

async function checkMisuse(comm) {
  const array = await comm.sharedArray(Int32Array, 10);
  const longer = await comm.sharedArray(Int32Array, 11);
  await assert.rejects(array.get(8, 3), /end of a shared array/);
  await assert.rejects(array.get(-1, 1), /start/);
  await assert.rejects(array.put(9, Int32Array.of(1, 2)), /end of a shared array/);
  await assert.rejects(array.put(0, Float32Array.of(1)), /Int32Array/);
  await assert.rejects(array.fetchAdd(10, 1), /`i`/);
  await assert.rejects(array.fetchAdd(0, 1n), /`value`/);
  await assert.rejects(array.reduce('mean'), /`op`/);
  await assert.rejects(array.prefixReduce('sum', { into: longer }), /`into`/);
  await assert.rejects(array.prefixReduce('sum', longer), /options/);
  await assert.rejects(array.prefixReduce('sum', 3), /options/);
  await assert.rejects(
    array.sort((a, b) => b - a),
    /options/,
  );
  await assert.rejects(array.reduce('sum', 3), /options/);
  assert.throws(() => array.owner(10), /`i`/);
  assert.deepEqual(await array.get(0, 10), new Int32Array(10));
}

export async function sharedArrays(world, random, effort) {
  // Arrays make their communicator's collectives do more, so the world stays free of them.
  const comms = [await world.dup(), await world.split(0, -world.rank)];
  for (let round = 0; round < effort * 12; round++) await checkArray(comms[round % 2], random);
  for (let round = 0; round < effort * 2; round++) await checkTickets(comms[round % 2], random);
  await checkMisuse(comms[0]);
}
