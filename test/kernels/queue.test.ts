import t from 'tap';
import { alloc, createQueue, free, kernel, local } from '../../index.ts';
import { onWasm, queue } from './device.ts';
import { difference, refusal, series } from './oracle.ts';

const element = kernel((item, values) => values[item.globalId]);
const double = kernel((item, values) => {
  values[item.globalId] *= 2;
});
const slow = kernel((item, values, passes) => {
  let sum = 0;
  for (let k = 0; k < passes; k++) sum += Math.sqrt(k + item.globalId);
  values[item.globalId] = sum > 0 ? 1 : 0;
});

await t.test('reduce has every named operator, and the identity for an empty range', async (t) => {
  const values = series(Int32Array, 77, (at) => (at % 9 === 0 ? -3 : 1 + 4 * (at % 2)));
  const cases = {
    sum: [0, (a, b) => a + b],
    min: [Infinity, (a, b) => Math.min(a, b)],
    max: [-Infinity, (a, b) => Math.max(a, b)],
    and: [-1, (a, b) => a & b],
    or: [0, (a, b) => a | b],
    xor: [0, (a, b) => a ^ b],
    all: [true, (a, b) => a && b !== 0],
    any: [false, (a, b) => a || b !== 0],
    product: [1, (a, b) => a * b],
  };
  for (const [op, [identity, combine]] of Object.entries(cases)) {
    const length = op === 'product' ? 37 : 77;
    t.equal(
      await queue.reduce(length, op, element, values),
      values.slice(0, length).reduce(combine, identity),
      op,
    );
    t.equal(await queue.reduce(0, op, element, values), identity, `${op} of nothing`);
  }
  t.ok(
    Number.isNaN(
      await queue.reduce(
        40,
        'max',
        element,
        series(Float32Array, 40, (at) => (at === 9 ? NaN : at)),
      ),
    ),
  );
});

await t.test('sums stay accurate, never wrap, and repeat to the bit', async (t) => {
  const singles = new Float32Array(2 ** 22).fill(0.1);
  const single = kernel(element.fn, { precision: 'f32' });
  t.ok(Math.abs((await queue.reduce(2 ** 22, 'sum', single, singles)) / (2 ** 22 * singles[0]) - 1) < 1e-6);
  t.equal(
    await queue.reduce(1000, 'sum', element, new Int32Array(1000).fill(2 ** 31 - 1)),
    1000 * (2 ** 31 - 1),
  );
  t.ok(
    Math.abs(
      (await queue.reduce(
        3e7,
        'sum',
        kernel(() => 0.1),
      )) - 3e6,
    ) < 1e-7,
  );
  const harmonic = kernel((item) => 1 / (item.globalId + 1));
  t.equal(await queue.reduce(5e6, 'sum', harmonic), await queue.reduce(5e6, 'sum', harmonic));
});

await t.test('launches run in call order, and one that fails does not stop the next', async (t) => {
  const values = new Float64Array(2000);
  const [, failure, , sum] = await Promise.all([
    queue.parallelFor(2000, slow, values, 10_000),
    refusal(queue.reduce(2001, 'sum', element, values)),
    queue.parallelFor(2000, double, values),
    queue.reduce(2000, 'sum', element, values),
  ]);
  t.match(failure, /index 2000 is out of range/);
  t.equal(sum, 4000);
});

await t.test(
  'timers run during a long launch, and during many short ones',
  { skip: !onWasm && 'timing is the device’s' },
  async (t) => {
    const values = new Float64Array(20_000);
    let ticks = 0;
    const timer = setInterval(() => ticks++, 1);
    t.teardown(() => clearInterval(timer));
    await queue.parallelFor(20_000, slow, values, 2000);
    t.ok(ticks > 1);
    ticks = 0;
    for (let launch = 0; launch < 20_000; launch++) await queue.parallelFor(16, double, values);
    t.ok(ticks > 1);
  },
);

for (const [kind, make] of Object.entries({ ordinary: (Type, n) => new Type(n), alloc })) {
  await t.test(`overlapping ${kind} arrays are one memory, and only stored elements change`, async (t) => {
    const whole = make(Int32Array, 60_000).fill(-1);
    const throughBoth = kernel((item, words, bytes) => {
      if (item.globalId % 3 === 0) return;
      words[item.globalId] = 5;
      bytes[4 * item.globalId + 1] = 1;
      words[item.globalId] += 1;
    });
    await queue.parallelFor(50_001, throughBoth, whole.subarray(7), new Uint8Array(whole.buffer, 28));
    const expected = series(Int32Array, 60_000, (at) =>
      at < 7 || at > 50_007 || (at - 7) % 3 === 0 ? -1 : 262,
    );
    t.equal(difference(whole, expected), undefined);
  });
}

await t.test(
  'an array on shared memory, a Buffer and an empty array are arguments like any other',
  async (t) => {
    t.equal(
      await queue.reduce(50, 'sum', element, new Int16Array(new SharedArrayBuffer(104), 4).fill(3)),
      150,
    );
    t.equal(await queue.reduce(3, 'sum', element, Buffer.from('abc')), 294);
    t.equal(
      await queue.reduce(
        5,
        'sum',
        kernel((_item, values) => values.length + 1),
        new Float32Array(0),
      ),
      5,
    );
  },
);

await t.test(
  'an array that is freed, or transferred under a launch, is refused',
  { skip: !onWasm && 'it is copied at once' },
  async (t) => {
    const freed = alloc(Float32Array, 16);
    await queue.parallelFor(16, double, freed);
    free(freed);
    t.match(await refusal(queue.parallelFor(16, double, freed)), /already passed to free/);
    const values = new Float64Array(100_000);
    const launched = refusal(queue.parallelFor(100_000, slow, values, 10_000));
    structuredClone(values.buffer, { transfer: [values.buffer] });
    t.match(await launched, /values was transferred or shrunk/);

    // The length of a short array is compiled in.
    const fill = kernel((_item, short, passes) => {
      let sum = 0;
      for (let k = 0; k < passes; k++) sum += Math.sqrt(k + sum);
      for (let at = 0; at < short.length; at++) short[at] = sum;
    });
    const buffer = new ArrayBuffer(32, { maxByteLength: 32 });
    const filling = refusal(queue.parallelFor(100_000, fill, new Float64Array(buffer), 10_000));
    buffer.resize(0);
    t.match(await filling, /short was transferred or shrunk/);
  },
);

await t.test('a buffer keeps its data between launches', async (t) => {
  const source = Float32Array.of(1, 2, 3);
  const buffer = queue.buffer(source);
  void queue.parallelFor(3, double, buffer);
  void queue.parallelFor(2, double, buffer);
  t.same(await buffer.read(), Float32Array.of(4, 8, 6));
  t.same(source, Float32Array.of(1, 2, 3));
  await buffer.write(Float32Array.of(9), 2);
  t.equal(await queue.reduce(3, 'sum', element, buffer), 21);
  t.match(await refusal(buffer.write(new Float64Array(3))), /must be a Float32Array/);
  t.match(await refusal(buffer.write(new Float32Array(4))), /do not fit a buffer of length 3/);
  buffer.free();
  t.match(await refusal(buffer.read()), /has been freed/);
});

await t.test('a bad launch is refused by name', async (t) => {
  const values = new Float32Array(2048);
  const cases = [
    [/range must be a whole number/, -1, double, values],
    [/range must be a whole number/, [2, 2, 2, 2], double, values],
    [/must have the shape of range.global/, { global: 10, local: 4 }, double, values],
    [/must have the shape of range.global/, { global: [8, 8], local: 4 }, double, values],
    [/may have up to 1024/, { global: 2048, local: 2048 }, double, values],
    [/needs a kernel, made with kernel\(fn\)/, 1, double.fn, values],
    [/argument 1 must be a number, a typed array/, 1, double, [1, 2]],
    [/argument 1 must be a number, a typed array/, 1, double, new BigInt64Array(1)],
    [/gives no argument for this parameter/, 1, double],
    [/local memory, which needs a range of/, 1, double, local(Float32Array, 1)],
    [/bytes of local memory/, { global: 1, local: 1 }, double, local(Float32Array, 2 ** 28)],
  ];
  for (const [message, ...launch] of cases) t.match(await refusal(queue.parallelFor(...launch)), message);
  t.match(await refusal(queue.reduce(1, 'minloc', element, values)), /op must be one of/);
  t.match(await refusal(createQueue({ device: 'tpu' })), /device must be 'wasm' or 'cuda'/);
  t.throws(() => kernel(() => 0, { precision: 'f16' }), /precision must be/);
  t.throws(() => kernel(() => 0, { uses: [] }), /uses must be a function/);
});

await t.test(
  'explain shows the code, and what stands in the way of vectors',
  { skip: !onWasm && 'of WebAssembly' },
  async (t) => {
    t.match(queue.device.name, /WebAssembly SIMD/);
    const values = new Float32Array(64);
    t.match(queue.explain(64, double, values), /^;; Vectorised: 16 .*f32x4\.mul/s);
    const chase = kernel((item, next) => {
      let at = item.globalId;
      while (next[at] !== 0) at = next[next[next[at]]];
      return at;
    });
    const text = queue.explain(64, 'sum', chase, new Int32Array(64));
    t.match(text, /queue\.test\.ts:\d+: lanes leave this loop apart/);
    t.match(text, /queue\.test\.ts:\d+: neighbouring work-items do not use neighbouring elements of next/);
  },
);
