// Point-to-point: matching, order, probes and cancellation.
import assert from 'node:assert/strict';
import { ANY_SOURCE, ANY_TAG, NO_RANK } from 'tsmpi';
import { seeded } from '../../../support/random.ts';
import { assertSameArray, HOMES, pickLength, range, sample } from './arrays.ts';

const TAGS = [0, 1, 2, 0x7fffffff];

/** Every rank sends a burst without waiting, and takes its own messages by random patterns. */
async function traffic(comm, random) {
  const { rank, size } = comm;
  const plan = range(size * 24, (id) => ({
    id,
    source: random.below(size),
    dest: random.below(Math.min(size, random.pick([2, size]))),
    tag: random.pick(TAGS),
    length: pickLength(random, Int32Array),
    home: random.pick(['ordinary', 'alloc']),
  }));
  const own = seeded(random.below(2 ** 30) + rank);
  const sends = plan
    .filter(({ source }) => source === rank)
    .map(async ({ id, dest, tag, length, home }) => {
      const data = HOMES[home](Int32Array, length);
      data.set(sample(Int32Array, length, id));
      await comm.send(data, dest, { tag });
      data.fill(-1);
    });

  const due = plan.filter(({ dest }) => dest === rank);
  /** Messages do not overtake: a pattern gets the earliest that fits it from that source. */
  const earliest = (source, tag) =>
    due.find((message) => message.source === source && (tag === ANY_TAG || tag === message.tag));
  const take = (message) => due.splice(due.indexOf(message), 1);
  const receives = [];
  while (due.length > 0) {
    const some = own.pick(due);
    const tag = own.pick([some.tag, ANY_TAG]);
    const way = own.pick(['posted', 'posted', 'wildcard', 'probed']);
    if (way === 'wildcard') {
      const { data, ...envelope } = await comm.recvMessage(ANY_SOURCE, { tag });
      const message = earliest(envelope.source, tag);
      assert.deepEqual(envelope, { source: message.source, tag: message.tag });
      assertSameArray(data, sample(Int32Array, message.length, message.id), 'a wildcard receive');
      take(message);
      continue;
    }
    const info = way === 'probed' && (await comm.probe(own.pick([some.source, ANY_SOURCE]), { tag }));
    const message = earliest((info || some).source, tag);
    const { source, id, length } = message;
    if (info) {
      assert.deepEqual(info, { source, tag: message.tag, byteLength: length * 4 });
      assert.deepEqual(comm.tryProbe(source, { tag }), info);
    }
    const into = HOMES[own.pick(['ordinary', 'alloc', 'none'])]?.(Int32Array, length + own.below(2));
    const received = comm.recv(source, { tag, into });
    receives.push(
      received.then((data) => assertSameArray(data, sample(Int32Array, length, id), 'a receive')),
    );
    take(message);
  }
  await Promise.all([...sends, ...receives]);
  assert.equal(comm.tryProbe(ANY_SOURCE, { tag: ANY_TAG }), undefined);
  await comm.barrier();
}

async function cancellation(comm, next, previous) {
  const reason = new Error('enough');
  const controller = new AbortController();
  const { signal } = controller;
  const into = Int32Array.of(7);
  const cancelled = [
    comm.recv(previous, { signal, into }),
    comm.recvMessage(ANY_SOURCE, { signal, tag: ANY_TAG }),
    comm.probe(previous, { signal }),
  ].map((call) => assert.rejects(call, reason));
  const survivor = comm.recv(previous);
  controller.abort(reason);
  await Promise.all(cancelled);
  await assert.rejects(comm.recv(previous, { signal: AbortSignal.timeout(5) }), { name: 'TimeoutError' });
  await comm.barrier();
  await Promise.all([comm.send(Int32Array.of(1), next), comm.send('kept', next)]);
  assert.deepEqual([await survivor, into], [Int32Array.of(1), Int32Array.of(7)]);
  await comm.probe(previous);
  await assert.rejects(comm.recv(previous, { signal }), reason);
  assert.equal(await comm.recv(previous), 'kept');

  // Once a receive has matched, its signal comes too late.
  const large = sample(Float64Array, 100_000, 1);
  const sent = comm.send(large, next);
  await comm.probe(previous);
  const late = new AbortController();
  const matched = comm.recv(previous, { signal: late.signal });
  late.abort();
  assertSameArray(await matched, large, 'a matched receive');
  await sent;

  // However a signal and a message race, each message arrives once and in order.
  const sends = range(20, (index) => comm.send(index, next));
  for (let expected = 0; expected < 20;) {
    const racing = new AbortController();
    const received = comm.recv(previous, { signal: racing.signal }).catch(() => undefined);
    setImmediate(() => racing.abort());
    const value = await received;
    if (value !== undefined) assert.equal(value, expected++);
  }
  await Promise.all(sends);
}

async function edges(comm, next, previous) {
  const { rank, size } = comm;
  const [right, left] = [rank + 1 < size ? next : NO_RANK, rank > 0 ? previous : NO_RANK];
  assert.equal(await comm.sendrecv(rank, right, left), rank > 0 ? previous : undefined);
  assert.equal(await comm.sendrecv(rank, NO_RANK, NO_RANK, { into: new Int8Array(1) }), undefined);

  const absent = { tag: undefined, into: undefined, signal: undefined, root: undefined };
  await comm.send('zero', next, absent);
  assert.deepEqual(await comm.recvMessage(previous, absent), { data: 'zero', source: previous, tag: 0 });
  assert.equal(await comm.broadcast(rank, absent), 0);

  // A small send to oneself completes alone, and its buffer is then the caller's again.
  const note = Int8Array.of(1, 2);
  await comm.send(note, rank, { tag: 9 });
  note.fill(0);
  assert.deepEqual(await comm.recv(rank, { tag: 9 }), Int8Array.of(1, 2));
}

/** A wildcard sees neither a collective's messages nor another communicator's. */
async function isolation(comm, next, previous) {
  const twin = await comm.dup();
  const anything = comm.recv(ANY_SOURCE, { tag: ANY_TAG });
  await twin.send('twin', next);
  assert.equal(await comm.allreduce(1, 'sum'), comm.size);
  await comm.send('own', next);
  assert.deepEqual([await anything, await twin.recv(previous)], ['own', 'twin']);
}

export async function messages(world, random, effort) {
  for (const comm of [world, await world.split(0, -world.rank)]) {
    const { rank, size } = comm;
    for (let round = 0; round < effort; round++) await traffic(comm, random);
    for (const check of [cancellation, edges, isolation]) {
      await check(comm, (rank + 1) % size, (rank + size - 1) % size);
      await comm.barrier();
    }
  }
}
