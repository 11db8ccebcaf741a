// A bad argument rejects its call by name, writes nothing outside `into`, and leaves the communicator usable.
import assert from 'node:assert/strict';
import { alloc, ANY_SOURCE, ANY_TAG } from 'tsmpi';
import { assertSameArray, COMBINE, range, sample } from './arrays.ts';

/** Every rank makes the same mistake. */
function mistakes(comm) {
  const { size } = comm;
  const data = new Float64Array(4);
  return [
    ...[-1, size, 0.5, NaN, '0', undefined, null, 0n].flatMap((rank) => [
      [() => comm.send(1, rank), /dest/],
      [() => comm.recv(rank), /source/],
      [() => comm.probe(rank), /source/],
      [() => comm.sendrecv(1, rank, 0), /dest/],
      [() => comm.sendrecv(1, 0, rank), /source/],
    ]),
    ...[-1, size, '0', null].flatMap((root) => [
      [() => comm.broadcast(1, { root }), /root/],
      [() => comm.reduce(1, 'sum', { root }), /root/],
      [() => comm.gather(1, { root }), /root/],
      [() => comm.scatter(data, { root }), /root/],
      [() => comm.map([], String, { root }), /root/],
    ]),
    ...[-1, 2 ** 31, 1.5, 'a', null].flatMap((tag) => [
      [() => comm.send(1, 0, { tag }), /tag/],
      [() => comm.recv(0, { tag }), /tag/],
    ]),
    [() => comm.send(1, ANY_SOURCE), /dest/],
    [() => comm.send(1, 0, { tag: ANY_TAG }), /tag/],
    // MPI's habit of passing a tag, root or buffer by position must not be ignored.
    [() => comm.send(1, 0, 5), /options/],
    [() => comm.recv(0, 5), /options/],
    [() => comm.broadcast(1, 1), /options/],
    [() => comm.allreduce(data, 'sum', data), /options/],
    [() => comm.sort([2, 1], (a, b) => b - a), /options/],
    [() => comm.sharedArray(Int8Array, 8, 2), /options/],
    [() => comm.recv(0, { into: [] }), /into/],
    [() => comm.allreduce(data, 'sum', { into: [0, 0, 0, 0] }), /into/],
    [() => comm.allreduce(1, 'sum', { into: data }), /into/],
    [() => comm.allgather('text', { into: data }), /into/],
    [() => comm.allreduce(1, 'mean'), /op.*'mean'/],
    [() => comm.allreduce(1), /op/],
    [() => comm.allreduce('1', 'sum'), /'sum' cannot reduce '1'/],
    [() => comm.allreduce([1, 2], 'sum'), /'sum' cannot reduce/],
    [() => comm.allreduce(data, 'xor'), /'xor' cannot reduce a Float64Array/],
    [() => comm.allreduce(0.5, 'and'), /'and' cannot reduce 0.5/],
    [() => comm.allreduce(1, 'minloc'), /value, index/],
    [() => comm.reduceScatter([1], 'sum'), /typed array/],
    [() => comm.exchange(range(size + 1)), /parts/],
    [() => comm.exchange(3), /parts/],
    ...[range(size + 1), range(size, (rank) => rank + 1), range(size, () => size - 1.5), undefined].map(
      (perm) => [() => comm.permute(1, perm), /perm/],
    ),
    ...(size > 1 ? [[() => comm.permute(1, Array(size).fill(0)), /perm/]] : []),
    [() => comm.split('red'), /color/],
    [() => comm.split(0, NaN), /key/],
    [() => comm.cartesian([size + 1]), /dims/],
    [() => comm.cartesian([0, 0], { periodic: [true] }), /periodic/],
    [() => comm.sort(3), /data/],
    [() => comm.sortByKey([1], [1, 2]), /1 keys but 2 values/],
    [() => comm.map([], 'square'), /fn/],
    [() => comm.sharedArray(Array, 1), /Type/],
    [() => comm.sharedArray(Int8Array, -1), /length/],
    [() => comm.sharedArray(Int8Array, 1, { block: 0 }), /block/],
  ];
}

/** Each gives a result that is at least as long as `data`, on every rank. */
const WITH_RESULT = [
  (comm, data, into) => comm.broadcast(data, { into }),
  (comm, data, into) => comm.allreduce(data, 'max', { into }),
  (comm, data, into) => comm.scan(data, 'max', { into }),
  (comm, data, into) => comm.allgather(data, { into }),
  (comm, data, into) => comm.exchange(Array(comm.size).fill(data), { into }),
  (comm, data, into) => comm.scatter(Array(comm.size).fill(data), { into }),
  (comm, data, into) => comm.permute(data, range(comm.size).reverse(), { into }),
];

/** One rank's `into` is wrong. That call alone rejects, and the others get their results. */
async function wrongInto(comm, random, call) {
  const length = random.pick([3, 9000, 40_000]);
  const isCulprit = random.below(comm.size) === comm.rank;
  const [Type, spare, message] = random.pick([
    [Float64Array, -1, /`into` is too short/],
    [Float32Array, 0, /`into` is of another type/],
  ]);
  const data = sample(Float64Array, length, 1, 'sum');
  const arena = random.pick([alloc(Type, length + 16), new Type(length + 16)]).fill(7);
  const into = arena.subarray(8, 8 + length + spare);
  if (!isCulprit) return assertSameArray([await call(comm, data)].flat()[0], data, 'the result');
  await assert.rejects(call(comm, data, into), message);
  into.fill(7);
  assertSameArray(arena, new Type(arena.length).fill(7), 'the memory around `into`');
}

export async function badArguments(world, random) {
  const { rank, size } = world;
  for (const [call, message] of mistakes(world)) await assert.rejects(call(), message, String(call));
  assert.throws(() => world.block(-1), /`n`/);
  assert.throws(() => world.block(4, size), /`rank`/);
  assert.throws(() => world.tryProbe(size), /`source`/);
  for (const call of [...WITH_RESULT, ...WITH_RESULT]) await wrongInto(world, random, call);

  // A message that did not fit is still there for the next receive.
  for (const length of [5, 100_000]) {
    const data = sample(Int32Array, length, 2);
    const sent = world.send(data, (rank + 1) % size);
    const source = (rank + size - 1) % size;
    await assert.rejects(world.recv(source, { into: new Int32Array(length - 1) }), /too short/);
    await assert.rejects(world.recv(source, { into: new Uint32Array(length) }), /another type/);
    assertSameArray(await world.recv(source), data, 'the message');
    await sent;
  }
  assert.equal(await world.allreduce(rank, 'sum'), range(size).reduce(COMBINE.sum));
}
