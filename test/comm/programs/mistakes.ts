// Makes the mistake that its argument names. Rank 1 is the odd one out.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { alloc, ANY_SOURCE, init } from 'tsmpi';

const [mistake] = process.argv.slice(2);
if (mistake === 'no init' && process.env.TSMPI_RANK === '1') process.exit(0);

const world = await init();
const { rank, size } = world;
const isOdd = rank === 1;
const other = (rank + 1) % size;
const LARGE = 300_000;
const ignore = () => {};
const stayAlive = () => setInterval(ignore, 1000);
const compute = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

function refuse() {
  throw new Error('no way');
}

/** Says at the last moment whether a refused collective wrote to `into`. */
function watched(array) {
  const report = () => console.log(array.every((value) => value === 7) ? 'untouched' : 'written');
  process.on('exit', report).on('SIGTERM', () => process.exit(1));
  return array.fill(7);
}

const MISTAKES = {
  kind: () => (isOdd ? world.barrier() : world.allreduce(1, 'sum')),
  'kind, where all only send': () => (isOdd ? world.gather(1) : world.broadcast(1)),
  'kind, with the same messages': () => (isOdd ? world.exscan(1, 'sum') : world.scan(1, 'sum')),
  'root, where all send': () => world.broadcast(rank, { root: rank }),
  'root, where all wait': () => (stayAlive(), world.broadcast(rank, { root: other })),
  'root, far behind': async () => {
    if (isOdd) await sleep(100);
    for (let call = 0; call < 100; call++) await world.broadcast(1, { root: call === 0 ? rank : 0 });
  },
  operator: () => world.allreduce(1, isOdd ? 'max' : 'sum'),
  'operator, a function': () => world.reduce(1, isOdd ? Math.max : 'max'),
  type: () => world.allreduce(isOdd ? new Int32Array(4) : new Float32Array(4), 'sum'),
  'type, of one value': () => world.allreduce(isOdd ? 1n : 1, 'sum'),
  length: () => {
    const into = watched(alloc(Float64Array, LARGE));
    return world.allreduce(alloc(Float64Array, isOdd ? LARGE - 1 : LARGE), 'sum', { into });
  },
  'length, and so algorithm': () => world.reduce(new Float64Array(isOdd ? 0 : LARGE), 'sum'),
  'length, in a hot loop': async () => {
    const data = new Float64Array(3);
    for (let call = 0; call < 5000; call++) await world.allreduce(data, 'sum', { into: data });
    await world.allreduce(isOdd ? data.subarray(1) : data, 'sum', { into: watched(new Float64Array(3)) });
  },
  'kind, small against large': () =>
    isOdd ? world.allreduce(1, 'sum') : world.allgather(alloc(Float64Array, LARGE)),
  perm: () => world.permute(rank, isOdd ? [1, 0] : [0, 1]),
  dims: () => world.cartesian(isOdd ? [2, 1] : [1, 2]),
  'shared length': () => world.sharedArray(Int8Array, isOdd ? 5 : 6),
  'sorted type': () => world.sort(isOdd ? new Int32Array(3) : new Float32Array(3)),

  'caught argument': () => (stayAlive(), world.reduce(1, isOdd ? 'mean' : 'sum').catch(ignore)),
  'caught value, far ahead': async () => {
    stayAlive();
    await world.broadcast(refuse, { root: 1 }).catch(ignore);
    for (let call = 0; call < 100; call++) await world.broadcast(call, { root: 1 });
  },
  'throwing operator': () => world.allreduce(1, isOdd ? refuse : Math.max).catch(ignore),
  'throwing compare': () => {
    stayAlive();
    return world.sort([3, 1, 2], { compare: isOdd ? refuse : (a, b) => a - b }).catch(ignore);
  },
  'throwing task': () => world.map([1, 2, 3], (item) => item === 2 && refuse()).catch(ignore),

  unconsumed: () => isOdd || world.broadcast('news'),
  'unconsumed, by a rank that exits': () => (isOdd ? process.exit(0) : world.broadcast('news')),
  'unconsumed, with a receive left open': async () => {
    if (!isOdd) return world.broadcast('news');
    void world.recv(0);
    await sleep(200);
    process.exit(0);
  },

  'all receive': () => world.recv(other, { tag: 3 }),
  'all send': () => world.send(new Float64Array(LARGE), other),
  'wrong tag': async () => (await world.send(1, other, { tag: 1 }), world.probe(ANY_SOURCE, { tag: 2 })),
  'two communicators': async () => {
    const twin = await world.dup();
    await (isOdd ? twin : world).barrier();
  },
  'after a signal and a timer': async () => {
    await world.recv(other, { signal: AbortSignal.timeout(300) }).catch(ignore);
    stayAlive().unref();
    await (isOdd ? world.barrier() : world.recv(1));
  },
  /** Rank 1 is slow in the way chosen, for longer than a deadlock takes to report. */
  slow: async () => {
    const ways = [
      () => compute(5500),
      () => sleep(5500),
      () => once(spawn('sleep', ['5.5']), 'exit'),
      () => world.recv(0, { signal: AbortSignal.timeout(5500) }).catch(ignore),
    ];
    if (isOdd) await ways[Number(process.argv[3])]();
    await world.barrier();
  },

  ends: () => isOdd || world.recv(1),
  exits: () => (isOdd ? process.exit(0) : world.barrier()),
  'exits late': () => (isOdd ? sleep(300).then(() => process.exit(0)) : world.barrier()),
  'waits for nothing': () => (isOdd ? new Promise(ignore) : world.barrier()),
  'receive left open': () => isOdd || Promise.race([world.recv(1), sleep(10)]),
  'no init': () => world.barrier(),
  'never received': () => isOdd || void world.send(new Float64Array(LARGE), 1),
  'never received, past the budget': async () => {
    for (let sent = 0; !isOdd && sent < 1000; sent++) await world.send(new Uint8Array(65_536), 1);
  },

  'exit after small sends': async () => {
    if (isOdd) await sleep(300);
    for (let index = 0; index < 100; index++) {
      if (isOdd) console.log('got', (await world.recv(0))[0]);
      else void world.send(new Int32Array(16_384).fill(index), 1);
    }
    console.log(String(rank).repeat(500_000));
    process.exit(0);
  },
  'exit during a large send': async () => {
    if (isOdd) return console.log('got', (await world.recv(0)).length);
    void world.send(new Uint8Array(50_000_000), 1);
    process.exit(0);
  },
  abort: () => (isOdd ? world.abort(7, 'the mesh is torn') : (stayAlive(), world.barrier())),
};

await MISTAKES[mistake]();
