// What the communicator promises about waiting and memory. Arguments: a scratch folder, then the checks to run.
import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { alloc, ANY_SOURCE, init } from 'tsmpi';

const [folder, ...chosen] = process.argv.slice(2);
const world = await init();
const { rank, size } = world;
const KiB = 1024;
const MiB = 1024 * KiB;
const times = (length, make) => Array.from({ length }, (_, index) => make(index));

/** Files let ranks signal each other with no help from the communicator or the event loop. */
const raise = (flag) => writeFileSync(`${folder}/${flag}`, '');

function computeUntil(flag) {
  for (let waited = 0; !existsSync(`${folder}/${flag}`); waited++) {
    assert.ok(waited < 20_000, `${flag} never happened while this rank computed`);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
  }
}

const CHECKS = {
  /** Twice, since the budget must come back. */
  async smallSendsNeedNoReceive() {
    for (const [round, [count, length]] of [
      [128, 64 * KiB],
      [128, 64 * KiB],
      [20_000, 1],
    ].entries()) {
      const data = new Uint8Array(length);
      if (rank === 0) {
        for (let index = 0; index < count; index++) await world.send(data.fill(index), 1);
        raise(`sending ${round}`);
        computeUntil(`receiving ${round}`);
      } else if (rank === 1) {
        computeUntil(`sending ${round}`);
        for (let index = 0; index < count; index++) {
          assert.equal((await world.recv(0, { into: data })).at(-1), index % 256);
        }
        raise(`receiving ${round}`);
      }
      await world.barrier();
    }
  },

  async tightPollingNeverHangs() {
    if (rank === 1) await world.send('ping', 0);
    if (rank !== 0) return;
    try {
      while (!world.tryProbe(1));
    } catch (error) {
      assert.match(error.message, /tryProbe .* ZeroMQ .* event loop/);
    }
    assert.equal(await world.recv(1), 'ping');
  },

  /** Reuse changes the pages under a large array, and the order in which a ring takes its segments. */
  async reusedArraysStayWhole() {
    const [next, previous] = [(rank + 1) % size, (rank + size - 1) % size];
    for (const [length, rounds] of [
      [2 * MiB + 1, 6],
      [15_001, 150],
    ]) {
      const data = new Int32Array(length).map((_, index) => index + rank);
      const into = new Int32Array(length);
      for (let round = 0; round < rounds; round++) {
        await world.sendrecv(data, next, previous, { into: into.fill(round) });
        assert.ok(into.every((value, index) => value === index + previous));
        await world.allreduce(data, 'max', { into });
        assert.ok(into.every((value, index) => value === index + size - 1));
      }
    }
  },

  async ranksStayUnbound() {
    const before = availableParallelism();
    for (let round = 0; round < 3000; round++) await world.barrier();
    assert.equal(availableParallelism(), before);
  },

  async droppedCommunicatorsAreFreed() {
    setFlagsFromString('--expose-gc');
    const collect = runInNewContext('gc');
    const kept = await world.dup();
    const heapAfter = async (count) => {
      for (let index = 0; index < count; index++) await (await world.dup()).barrier();
      for (let turn = 0; turn < 2; turn++) await sleep(10).then(() => collect());
      return process.memoryUsage().heapUsed;
    };
    const before = await heapAfter(300);
    const growth = (await heapAfter(2000)) - before;
    assert.ok(growth < 3 * MiB, `${growth} bytes were kept`);
    // A message that its receiver can no longer take is no worse than one that it never takes.
    const dropped = await world.dup().then((comm) => (rank === 0 ? comm : undefined));
    await heapAfter(1);
    await world.barrier();
    await dropped?.send('unread', 1);
    assert.equal(await kept.allreduce(1, 'sum'), size);
  },

  async peersFinishAlone() {
    const calls = [
      (data) => world.broadcast(data),
      (data) => world.reduce(data, 'sum'),
      (data) => world.allreduce(data, 'sum'),
      (data) => world.scan(data, 'sum'),
      (data) => world.gather(data),
      (data) => world.scatter(data),
      (data) => world.exchange(data),
      (data) => world.sendrecv(data, (rank + 1) % size, (rank + size - 1) % size),
      (data) => world.sort(data.subarray(0, 1000)),
      (data) => world.map([data], Boolean),
    ];
    let step = 0;
    for (const data of [new Int32Array(3), new Int32Array(MiB), alloc(Int32Array, MiB)]) {
      for (const call of calls) {
        await call(data);
        raise(`step ${++step} of rank ${rank}`);
        for (let other = 0; other < size; other++) computeUntil(`step ${step} of rank ${other}`);
      }
    }
  },

  /** The sender is held back while its peer sleeps, and nothing is lost. */
  async flowControl() {
    const data = new Int32Array(16 * KiB);
    const ways = [
      () => (rank === 0 ? world.send(data, 1) : rank === 1 && world.recv(0, { into: data })),
      () => world.broadcast(data.subarray(0, 4 * KiB), { into: data }),
    ];
    for (const [way, pass] of ways.entries()) {
      const before = process.memoryUsage.rss();
      if (rank > 0) await sleep(300);
      if (rank === 1) {
        assert.ok(process.memoryUsage.rss() - before < 100 * MiB, 'the receiver holds a bounded backlog');
        raise(`waking ${way}`);
      }
      for (let index = 0; index < 4000; index++) {
        data[0] = rank === 0 ? index : -1;
        if ((await pass()) !== false) assert.equal(data[0], index);
      }
      assert.ok(rank > 1 || existsSync(`${folder}/waking ${way}`), 'the sender waited');
      await world.barrier();
    }
  },

  /** Past the budget, and matched in the worst order: anything quadratic would never end. */
  async longQueues() {
    const count = 30_000;
    const payload = new Uint8Array(KiB);
    if (rank === 0) await Promise.all(times(count, (tag) => world.send(payload, 1, { tag })));
    for (let tag = count - 1; rank === 1 && tag >= 0; tag--) await world.recv(0, { tag, into: payload });
    const posted = rank === 1 && times(count, (tag) => world.recv(tag % 2 ? 0 : ANY_SOURCE, { tag }));
    await world.barrier();
    for (let tag = count - 1; rank === 0 && tag >= 0; tag--) await world.send(tag, 1, { tag });
    if (posted) assert.deepEqual(await Promise.all(posted), times(count, Number));
    assert.deepEqual(
      await Promise.all(times(3000, (index) => world.allreduce(index, 'max'))),
      times(3000, Number),
    );
  },

  /** Each loop ends only if a timer fires during it. */
  async timersRun() {
    const self = await world.split(rank);
    const counter = await world.sharedArray(Int32Array, size);
    const loops = [
      async (fired) => await world.allreduce(fired, 'all'),
      async (fired) => (await self.barrier(), fired),
      async (fired) => (await world.send(0, rank), await world.recv(rank), fired),
      async (fired) => (await counter.fetchAdd(rank, 1), fired),
    ];
    for (const loop of loops) {
      let fired = false;
      setTimeout(() => (fired = true), 20);
      while (!(await loop(fired)));
    }
    setTimeout(() => void world.send('late', (rank + 1) % size), 20);
    assert.equal(await world.recv(ANY_SOURCE), 'late');
  },

  /** A rank that only polls still sees its message. */
  async pollingSeesMessages() {
    if (rank === 0) await sleep(30).then(() => world.send('seen', 1));
    if (rank !== 1) return;
    while (!world.tryProbe(0)) await sleep(1);
    assert.equal(await world.recv(0), 'seen');
  },

  async waitingIsFree() {
    const { user, system } = process.cpuUsage();
    if (rank === 0) await sleep(700);
    await world.barrier();
    const used = process.cpuUsage({ user, system });
    assert.ok(used.user + used.system < 350_000, `waiting took ${used.user + used.system} µs of CPU time`);
  },

  async over2GiB() {
    const length = 2 ** 31 + 4099;
    const marks = [0, 2 ** 30 + 1, 2 ** 31 - 1, 2 ** 31, length - 1];
    if (rank === 0) {
      const data = new Uint8Array(length);
      for (const [index, at] of marks.entries()) data[at] = index + 1;
      await world.send(data, 1);
    } else if (rank === 1) {
      assert.equal((await world.probe(0)).byteLength, length);
      const data = await world.recv(0);
      assert.deepEqual([data.length, ...marks.map((at) => data[at])], [length, 1, 2, 3, 4, 5]);
    }
  },

  /** The others' programs end here, and they go on serving. */
  async finishedRanksServe() {
    const array = await world.sharedArray(Int32Array, size);
    await array.put(rank, [rank + 1]);
    await world.barrier();
    if (rank === 0) {
      await sleep(200);
      assert.deepEqual(
        [...(await array.get(0, size))],
        times(size, (index) => index + 1),
      );
    }
  },
};

for (const name of chosen) {
  await world.barrier();
  await CHECKS[name]();
  if (rank === 0) console.log(name);
}
