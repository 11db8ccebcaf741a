// What the back end decides about a kernel, and the barriers that it keeps in software. None of this needs a GPU.
import t from 'tap';
import { kernel, local, Queue } from '../../index.ts';
import { barrierSteps, COUNTS, Outcome } from '../../kernels/cuda/named-barriers.ts';
import { generate } from '../../kernels/cuda/ptx/generate.ts';
import { CONSUMER, PRODUCER } from '../../kernels/language/ir.ts';
import { Compiler } from '../../kernels/queue/variants.ts';
import { openDevice } from '../../kernels/wasm/device.ts';
import { alsoAssembling, noAssembler } from './assemble.ts';

const GROUPS = { global: 256, local: 64 };
const wasm = alsoAssembling(openDevice());
let latest;
const device = { ...wasm, load: (compiled) => wasm.load((latest = compiled)) };
const queue = new Queue('wasm', device, new Compiler(device));

/** The kernel takes an array of 256 elements, a number, and local memory if it has groups. */
function translated(fn, range = GROUPS) {
  const tile = range === GROUPS ? [local(Float32Array, 64)] : [];
  queue.explain(range, kernel(fn, { precision: 'f32' }), new Float32Array(256), 40, ...tile);
  return generate(latest);
}

if (noAssembler) t.pass('the PTX of every test kernel assembles', { skip: noAssembler });

await t.test('a barrier is checked only if some work-items may miss it', async (t) => {
  const kinds = {
    plain: [
      (item, out, n) => {
        for (let round = 0; round < n + item.groupId; round++) item.barrier();
      },
      (item, out, n) => {
        if (item.localId < n) out[item.localId] = 1;
        item.barrier();
        if (item.localId > 0) return;
        out[0] = 2;
      },
    ],
    counted: [
      (item, out, n) => {
        if (item.globalId >= n) return;
        item.barrier();
      },
      (item, out, n) => {
        for (let round = 0; round < n; round++) {
          item.barrier();
          if (round === item.localId) break;
        }
      },
      (item, out, n, tile) => {
        while (tile[0]++ < n) item.barrier();
      },
    ],
    named: [(item) => (item.signal(1, 'both', 4, 4), item.wait(1))],
  };
  for (const [kind, kernels] of Object.entries(kinds))
    for (const fn of kernels) t.equal(translated(fn).plan.barriers, kind, String(fn));
});

await t.test('an update is atomic unless no other work-item can be updating its element', async (t) => {
  const isAtomic = (fn, range) => /atom\S*\.add/.test(translated(fn, range).ptx);
  t.notOk(isAtomic((item, out, n) => (out[2 * item.globalId + n] += 1), 100));
  t.ok(isAtomic((item, out) => (out[item.globalId >> 1] += 1), 100));
  t.ok(isAtomic((item, out) => (out[item.x] += 1), [100, 2]));
  t.ok(isAtomic((item, out) => (out[item.globalId]++, out[item.globalId + 1]++), 100));
  t.ok(isAtomic((item, out) => (out[item.localId] += 1)));
  t.notOk(
    isAtomic((item, out, n, tile) => (tile[item.localId]++, item.barrier(), tile[63 - item.localId]++)),
  );
  t.ok(isAtomic((item, out, n, tile) => (tile[item.localId]++, tile[63 - item.localId]++)));
  const sliding = (item, out, n, tile) => {
    for (let step = 0; step < n; step++) tile[item.localId + step]++;
  };
  const slidingInStep = (item, out, n, tile) => {
    for (let step = 0; step < n; step++) {
      tile[item.localId + step]++;
      item.barrier();
    }
  };
  t.same([isAtomic(sliding), isAtomic(slidingInStep)], [true, false]);
});

await t.test('exact inputs settle the checks of a matrix product', async (t) => {
  const product = (item, out, n) => {
    let sum = 0;
    for (let k = 0; k < 16; k++) sum += out[item.y * n + k] * out[k * n + item.x];
    out[item.y * n + item.x] = sum;
  };
  t.ok(translated(product, [16, 16]).sites.length > 0);
  const checksWith = (length) =>
    generate(latest.narrowedTo([16, 16, 1, length, 40], new Set([0, 1, 2, 3, 4]))).sites.length;
  t.equal(checksWith(15 * 40 + 16), 0);
  t.ok(checksWith(15 * 40 + 15) > 0);
});

await t.test('the steps of named barriers keep a producer’s signals, and find mistakes', async (t) => {
  const { length, steps } = barrierSteps(2);
  const state = new Int32Array(length);
  const step = (name, ...args) => queue.reduce(1, 'max', steps[name], state, ...args);
  t.equal(await step('signal', 0, 16, PRODUCER, 1, 1), Outcome.badArguments);
  t.equal(await step('signal', 0, 1, PRODUCER, 3, 1), Outcome.badArguments);
  for (let round = 0; round < 2; round++) t.equal(await step('signal', 0, 1, PRODUCER, 1, 1), Outcome.done);
  t.equal(await step('signal', 1, 1, CONSUMER, 1, 2), 2 * COUNTS + 1);
  t.equal(await step('wait', 0, 2), Outcome.notSignalled);
  await step('end');
  const outcomes = [];
  for (let round = 0; round < 3; round++) {
    await step('signal', 1, 1, CONSUMER, 1, 1);
    outcomes.push(await step('wait', 1, 1));
  }
  t.same(outcomes, [Outcome.done, Outcome.done, Outcome.deadlock]);
});

await t.test(
  'an index that is a multiple of its stride needs no check, unless the tile is short',
  async (t) => {
    const folds = [
      (item, out, n, tile) => item.localId % 8 === 0 && (out[0] = tile[item.localId + 7]),
      (item, out, n, tile) => {
        const at = 8 * item.localId;
        if (at < 64) out[0] = tile[at + 7];
      },
    ];
    for (const fold of folds) {
      t.same(
        translated(fold).sites.filter(({ value }) => value.array.space === 'local'),
        [],
      );
      const launch = queue.parallelFor(GROUPS, kernel(fold), new Float32Array(1), 0, local(Float32Array, 63));
      await t.rejects(launch, /index 63 is out of range for tile/);
    }
  },
);

await t.test('blocks copy a short array of counters only if nothing looks at it', async (t) => {
  const copies = (fn, length = 256) => {
    queue.explain(1000, kernel(fn), new Int32Array(length));
    const narrowed = latest.narrowedTo([1000, 1, 1, length], new Set([0, 3]));
    device.load(narrowed);
    return generate(narrowed).plan.copies.size;
  };
  const count = (item, bins) => bins[item.globalId & 255]++;
  t.same([copies(count), copies(count, 100_000)], [1, 0]);
  t.equal(
    copies((item, bins) => (bins[item.globalId & 255] += 0.5)),
    0,
  );
  t.equal(
    copies((item, bins) => Atomics.add(bins, 0, 1) === 9 && bins[1]++),
    0,
  );
  t.equal(
    copies((item, bins) => bins[bins[0]]++),
    0,
  );
});
