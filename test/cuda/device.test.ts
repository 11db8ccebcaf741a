// What only a GPU can get wrong. The language itself is tested by running test/kernels with TSMPI_DEVICE=cuda.
import t from 'tap';
import { alloc, createQueue, kernel, local, Queue } from '../../index.ts';
import { openDevice } from '../../kernels/cuda/device.ts';
import { Compiler } from '../../kernels/queue/variants.ts';
import { trial } from '../kernels/fuzz/trial.ts';
import { gpu, skip } from './gpu.ts';

const MANY = 200_000;

const impatient = gpu && openDevice(0);
/** Compiles each kernel for its exact inputs at once. */
const exact = gpu && new Queue('cuda', impatient, new Compiler(impatient));

await t.test(
  'random kernels agree with plain JavaScript, for bands of inputs and for exact ones',
  { skip },
  async (t) => {
    for (const queue of [gpu, exact]) {
      const verdicts = new Set();
      for (let seed = 1000; seed < 1100; seed++) verdicts.add(await trial(queue, seed));
      t.same(verdicts, new Set(['agreed', 'both failed']));
    }
  },
);

await t.test(
  'a kernel that has been compiled for exact inputs gives the same sum, and still finds faults',
  { skip },
  async (t) => {
    const values = gpu.buffer(Float64Array.from({ length: 3_000_001 }, (_, at) => Math.sin(at)));
    const element = kernel((item, values, shift) => values[item.globalId + shift]);
    const sums = new Set();
    for (const until = performance.now() + 300; performance.now() < until;)
      sums.add(await gpu.reduce(3_000_000, 'sum', element, values, 1));
    t.equal(sums.size, 1);
    await t.rejects(gpu.reduce(3_000_000, 'sum', element, values, 2), /index 3000001 .* work-item 2999999/);
  },
);

await t.test('contended updates are exact in every type', { skip }, async (t) => {
  const add = kernel((item, totals, term) => {
    totals[item.globalId % 3] += term;
  });
  const types = [
    Int8Array,
    Uint8ClampedArray,
    Uint16Array,
    Int32Array,
    Uint32Array,
    Float32Array,
    Float64Array,
  ];
  for (const Type of types) {
    for (const term of [3, 0.1, -1.5, 1e-42]) {
      const [actual, expected] = [new Type(3), new Type(3)];
      for (let at = 0; at < MANY; at++) expected[at % 3] += term;
      await gpu.parallelFor(MANY, add, actual, term);
      t.strictSame(actual, expected, `${Type.name} += ${term}`);
    }
  }
  const tickets = new Uint16Array(60_000);
  const draw = kernel((item, next, tickets) => {
    tickets[item.globalId] = Atomics.add(next, 1, 1);
  });
  await gpu.parallelFor(tickets.length, draw, new Uint16Array(2), tickets);
  t.equal(new Set(tickets).size, tickets.length);
});

await t.test('counts are right whether or not blocks keep copies of them', { skip }, async (t) => {
  const count = kernel((item, bins, signed) => {
    bins[item.globalId % bins.length]++;
    signed[item.x & 1] -= 3;
    return 1;
  });
  for (const queue of [gpu, exact]) {
    for (const [range, length] of [
      [3_000_001, 7],
      [[1001, 999], 5000],
      [5, 9000],
    ]) {
      const items = [range].flat().reduce((a, b) => a * b);
      const [bins, signed] = [new Uint32Array(length).fill(1), new Int32Array(2)];
      await queue.parallelFor(range, count, bins, signed);
      t.equal(await queue.reduce(range, 'sum', count, bins, signed), items);
      t.ok(bins.every((total, at) => total === 1 + 2 * Math.max(0, Math.ceil((items - at) / length))));
      t.equal(signed[0] + signed[1], -6 * items);
    }
    await t.rejects(
      queue.parallelFor(9, count, new Uint32Array(4), new Int32Array(1)),
      /index 1 is out of range for signed/,
    );
  }
});

await t.test(
  'unrolled loops and divisions by constants agree with JavaScript at their edges',
  { skip },
  async (t) => {
    const bodies = [
      'for (let i = a; i < b; i++) sum = mix(sum, i)',
      'for (let i = a; i <= b; i = (i + 3) | 0) { sum = mix(sum, i); if (i > 2 ** 31 - 4) break; }',
      'for (let i = b; i > a; i--) sum = mix(sum, i)',
      'for (let i = b; i >= a; i = (i - 2) | 0) { sum = mix(sum, i); if (i < 2 - 2 ** 31) break; }',
      'for (let i = a >>> 0; i < b >>> 0; i++) sum = mix(sum, i)',
      'let i = a; if (a < b) do sum = mix(sum, i); while ((i = (i + 1) | 0) < b)',
      'for (let i = 0, j = 1; i < item.globalId; i++) { [sum, j] = [j, mix(sum, ends[i] ^ ends[i + 1])]; }',
      ...[3, 7, 16, 641, 2 ** 31 - 1].map(
        (by) =>
          `sum = ((b >>> 0) % ${by}) + ((b >>> 1) % ${by}) + ((a >>> 0) / ${by} >>> 0) + ((a >>> 1) / ${by} | 0) + (a % ${by})`,
      ),
    ];
    const starts = [0, -20, 2 ** 31 - 1, -(2 ** 31), 1_000_000];
    const ends = Int32Array.from(
      starts.flatMap((at) =>
        Array.from({ length: 19 }, (_, span) => (at > 2 ** 30 ? [at - span, at] : [at, at + span])).flat(),
      ),
    );
    for (const body of bodies) {
      // oxlint-disable-next-line typescript/no-implied-eval
      const fn = new Function(`return (item, out, ends) => {
      const mix = (hash, term) => (Math.imul(hash, 31) + term) | 0;
      const [a, b] = [ends[2 * item.globalId], ends[2 * item.globalId + 1]];
      let sum = 1;
      ${body};
      out[item.globalId] = sum;
    }`)();
      const [actual, expected] = [0, 1].map(() => new Float64Array(ends.length / 2));
      expected.forEach((_, globalId) => fn({ globalId }, expected, ends));
      await gpu.parallelFor(actual.length, kernel(fn), actual, ends);
      t.strictSame(actual, expected, body);
    }
  },
);

await t.test('a lock keeps plain accesses in order', { skip }, async (t) => {
  const count = kernel((item, lock, total) => {
    while (Atomics.compareExchange(lock, 0, 0, 1) !== 0);
    total[0] = total[0] + 1;
    Atomics.store(lock, 0, 0);
  });
  const total = new Float64Array(1);
  await gpu.parallelFor(2000, count, new Int32Array(1), total);
  t.equal(total[0], 2000);
});

await t.test('a fault ends the work-items that wait for the one at fault', { skip }, async (t) => {
  const range = { global: 1024, local: 256 };
  const afterBarrier = kernel((item, steps, out, tile) => {
    if (item.localId === 77) tile[0] = steps[1];
    item.barrier();
    for (let at = 0; at < 10; at += tile[0]) out[item.globalId] = at;
  });
  const spinning = kernel((item, steps, flag, tile) => {
    if (item.globalId === 77) Atomics.store(flag, 0, steps[1]);
    while (Atomics.load(flag, 0) === 0) tile[0] = 1;
  });
  const named = kernel((item, steps, out, tile) => {
    if (item.localId === 77) tile[0] = steps[1];
    item.signal(1, 'both', 16, 16);
    item.wait(1);
    out[item.globalId] = tile[0];
  });
  for (const waiting of [afterBarrier, spinning, named]) {
    const launch = (steps) =>
      gpu.parallelFor(range, waiting, steps, new Int32Array(1024), local(Int32Array, 1));
    await t.rejects(
      launch(Int32Array.of(1)),
      /index 1 is out of range for steps \(length 1\), in work-item 77/,
    );
    await t.resolves(launch(Int32Array.of(1, 1)));
  }
});

await t.test('of millions at fault, the first work-item is named', { skip }, async (t) => {
  const fill = kernel((item, out) => {
    out[item.globalId] = 1;
  });
  await t.rejects(gpu.parallelFor(2 ** 27, fill, new Uint8Array(1234)), /index 1234 .* in work-item 1234\b/);
});

await t.test('ranges beyond one grid', { skip }, async (t) => {
  const id = kernel((item) => item.globalId);
  for (const range of [2 ** 32 + 5, [9, 200_001], [8, 2, 70_001], { global: [16, 70_000], local: [16, 1] }]) {
    const count = [range.global ?? range].flat().reduce((a, b) => a * b);
    t.equal(await gpu.reduce(range, 'max', id), count - 1);
    const seen = new Float64Array(2);
    const mark = kernel((item, seen) => {
      if (item.globalId % 1000 === 0) seen[0] += 1;
      if (item.globalId === item.globalSize - 1) seen[1] += 1;
    });
    await gpu.parallelFor(range, mark, seen);
    t.same([...seen], [Math.ceil(count / 1000), 1]);
  }
});

await t.test('sub-groups keep step through branches and loops as they do on the CPU', { skip }, async (t) => {
  const wander = kernel((item, out, tile) => {
    const { lane } = item.subGroup;
    let x = item.globalId % 11;
    tile[item.localId] = x;
    item.barrier();
    outer: for (let round = 0; round < 40 + tile[0]; round++) {
      if ((x + lane) % 3 === 0) continue;
      for (let step = 0; step < lane % 5; step++) {
        x = (x + item.subGroup.scan(x, 'sum')) % 1009;
        if (x % 17 === 0) break outer;
        if (x % 7 === 0) continue outer;
        if (x % 97 === 0) return x;
      }
      x += x % 2 ? item.subGroup.reduce(x, 'max') : Number(item.subGroup.reduce(x > 500, 'any'));
    }
    out[item.globalId] = item.subGroup.reduce(x, 'xor') + item.subGroup.shuffle(x / 3, lane);
    return 1;
  });
  for (const size of [7, 16, 40, 1024]) {
    const results = [];
    for (const queue of [gpu, await createQueue({ device: 'wasm' })]) {
      const out = new Float64Array(size * (size > 100 ? 50 : 5000));
      const sum = await queue.reduce(
        { global: out.length, local: size },
        'sum',
        wander,
        out,
        local(Int32Array, size),
      );
      results.push([sum, out.reduce((hash, value) => (hash * 31 + value) % 1e9)]);
    }
    t.same(results[0], results[1]);
  }
});

await t.test(
  'a long launch lets the event loop turn, and undoes no write made meanwhile',
  { skip },
  async (t) => {
    const slow = kernel((item, out, rounds) => {
      let hash = 1;
      for (let round = 0; round < rounds; round++) hash = Math.imul(hash ^ (hash >>> 13), 0x5bd1e995) | 1;
      out[2 * item.globalId] = hash & 1;
    });
    for (const out of [new Float64Array(4), alloc(Float64Array, 4)]) {
      setImmediate(() => (out[1] = 7));
      const other = await createQueue({ device: 'cuda' });
      const [, sum] = await Promise.all([
        gpu.parallelFor(2, slow, out, 5e6),
        other.reduce(
          10,
          'sum',
          kernel(() => 2),
        ),
      ]);
      t.same([...out, sum], [1, 7, 1, 0, 20]);
    }
  },
);

await t.test('too little device memory is an error that leaves the queue working', { skip }, async (t) => {
  t.throws(
    () => gpu.buffer(Float64Array, 2 ** 38),
    /too little device memory: 2097152 MiB is needed, and .* has \d+ of \d+ MiB free/,
  );
  t.same(await gpu.buffer(Int16Array, 3).read(), new Int16Array(3));
});
