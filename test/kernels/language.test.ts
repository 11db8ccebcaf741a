import t from 'tap';
import { helper, kernel } from '../../index.ts';
import { ARRAY_TYPES } from '../../system/typed-array.ts';
import { queue } from './device.ts';
import { agrees, difference, series } from './oracle.ts';

const N = 83;
const TYPES = ARRAY_TYPES.filter(({ name }) => !name.startsWith('Big'));
const AWKWARD = [
  0,
  -0,
  0.5,
  -0.5,
  1.5,
  2.5,
  -7,
  7,
  254.5,
  255.5,
  1e5,
  2 ** 31,
  -(2 ** 31),
  2 ** 32 + 3,
  1e21,
  1e-320,
  NaN,
  Infinity,
  -Infinity,
];
const awkward = (step) =>
  series(Float64Array, AWKWARD.length ** 2, (at) => AWKWARD[Math.floor(at / step) % AWKWARD.length]);
const out = (length = N) => new Float64Array(length);

await t.test('operators give what JavaScript gives, on awkward numbers', async (t) => {
  const operators = {
    arithmetic: (a, b) => [a + b, a - b, a * b, a / b, a % b, -a],
    bits: (a, b) => [a & b, a | b, a ^ ~b, a << b, a >> b, a >>> b],
    truth: (a, b) => [+(a < b), +(a >= b), +(a === b), a && b, a || b, +!a],
    rounding: (a) => [
      Math.floor(a),
      Math.ceil(a),
      Math.trunc(a),
      Math.round(a),
      Math.sign(a),
      Math.fround(a),
    ],
    exact: (a, b) => [
      Math.min(a, b),
      Math.max(a, b, 1),
      Math.abs(a),
      Math.sqrt(a),
      Math.imul(a, b),
      Math.clz32(a),
    ],
    wholeRemainders: (a, b) => [
      (a | 0) % (b | 0),
      (a >>> 0) % 7,
      (a | 0) % 4,
      a % 3,
      a % 2,
      (a | 0) / (b | 0),
    ],
  };
  for (const [name, six] of Object.entries(operators)) {
    const { length } = awkward(1);
    const each = (item, results, as, bs) => {
      const values = six(as[item.globalId], bs[item.globalId]);
      for (let k = 0; k < 6; k++) results[6 * item.globalId + k] = values[k];
    };
    await agrees(t, name, length, each, [out(6 * length), awkward(1), awkward(AWKWARD.length)], {
      uses: () => [six],
    });
  }
});

await t.test('division never truncates, and integers wrap only on request', async (t) => {
  const results = out(4);
  const each = kernel((_item, results, ints) => {
    results[0] = ints[0] / 2;
    results[1] = ints[1] * ints[1];
    results[2] = (ints[1] + ints[1]) | 0;
    results[3] = 7.0 / 2.0;
  });
  await queue.parallelFor(1, each, results, Int32Array.of(7, 2 ** 31 - 1));
  t.same([...results], [3.5, (2 ** 31 - 1) ** 2, -2, 3.5]);
});

await t.test('every type of array is loaded, stored and updated as in JavaScript', async (t) => {
  for (const Type of TYPES) {
    const values = awkward(1);
    const each = (item, typed, wide, values) => {
      const i = item.globalId;
      wide[i] = typed[i];
      typed[i] = values[i];
      if (i % 3 === 0) typed[i] += 100.5;
    };
    await agrees(t, Type.name, values.length, each, [Type.from(awkward(3)), out(values.length), values]);
  }
});

await t.test('work-items take their own paths through', async (t) => {
  const paths = {
    switch(item, results) {
      let value = 0;
      switch (item.globalId % 5) {
        case 0:
          value += 1;
        // falls through
        case 1:
          value += 10;
          break;
        default:
          value = -1;
          break;
        case 3:
          return;
      }
      results[item.globalId] = value;
    },
    'labelled loops'(item, results) {
      let steps = 0;
      outer: for (let a = 0; a < item.globalId; a++) {
        let b = a;
        do {
          if (++steps > 200) break outer;
          if (b % 7 === 3) continue outer;
        } while (b-- > 0);
      }
      results[item.globalId] = steps;
    },
    'a loop around its own id'(item, results) {
      for (let k = item.globalId - 20; k <= item.globalId + 20; k++) {
        if (k >= 0 && k < results.length) results[item.globalId] += k;
      }
    },
    'a loop up to a root'(item, results) {
      for (let d = -3; d * d <= item.globalId * 30; d++) results[item.globalId] += item.globalId % (d + 4);
    },
    'loops over bits and digits'(item, results) {
      let count = 2 ** 31 - 33;
      for (let bits = ~item.globalId >>> 0; bits; bits >>>= 1) count += 1 + (item.globalId & 1);
      for (let digits = item.globalId * 1e13; digits > 0; digits = Math.floor(digits / 10)) count++;
      results[item.globalId] = count;
    },
    'private arrays'(item, results) {
      const counts = new Uint8Array(40);
      const pair = new Float32Array(2);
      for (let k = 0; k < item.globalId; k++) counts[(k * k) % counts.length] += 100;
      pair[1] = 0.1 + item.globalId;
      results[item.globalId] = counts[item.globalId % 40] + pair[0] + pair[1];
    },
  };
  for (const [name, fn] of Object.entries(paths)) await agrees(t, name, N, fn, [out()]);
});

await t.test('work-items of very unequal length give the same sum in vector and scalar code', async (t) => {
  const isPrime = (item) => {
    for (let d = 2; d * d <= item.globalId; d++) if (item.globalId % d === 0) return false;
    return item.globalId > 1;
  };
  t.equal(await queue.reduce(300_000, 'sum', kernel(isPrime)), 25_997);
});

await t.test('ranges of one, two and three axes number their work-items', async (t) => {
  const ids = (item, results) => {
    results[item.globalId] += item.globalSize + item.x / 2 ** 10 + item.y / 2 ** 20 + item.z / 2 ** 30;
  };
  for (const range of [32, 1, [37, 3], [3, 37], [17, 2, 5], [1, 1, 9]])
    await agrees(t, String(range), range, ids, [out(200)]);
});

await t.test('uses names constants, tables and helpers, and is read at the first launch', async (t) => {
  let scale = 2;
  const WEIGHTS = Float32Array.of(0.1, 0.2, 0.7);
  const LIMITS = { top: 40 };
  const capped = helper((value) => Math.min(value, LIMITS.top), { uses: () => [LIMITS] });
  const put = (item, array, value) => {
    array[item.globalId] = value;
  };
  const fn = (item, results) =>
    put(item, results, capped(item.globalId) * scale * WEIGHTS[item.globalId % 3]);
  const options = { uses: () => [put, capped, scale, WEIGHTS] };
  await agrees(t, 'as JavaScript', N, fn, [out()], options);

  const late = kernel(() => scale, { uses: () => [scale] });
  scale = 3;
  t.equal(await queue.reduce(1, 'sum', late), 3);
  scale = 4;
  t.equal(await queue.reduce(2 ** 25, 'max', late), 3);
  t.equal(helper(put), put);
});

await t.test('a private array keeps its contents when it leaves the loop that made it', async (t) => {
  for (const Type of [Int8Array, Uint16Array, Float32Array, Float64Array]) {
    const search = (item, results, tries) => {
      const find = () => {
        for (let k = 0; ; k++) {
          const found = new Type(3);
          found[k % 3] -= k + 1;
          if (k >= item.globalId % tries) return found;
        }
      };
      const [a, b, c] = find();
      results[item.globalId] = a + 10 * b + 100 * c;
    };
    await agrees(t, Type.name, N, search, [out(), 5], { uses: () => [Type] });
    const inGroups = kernel(search, { uses: () => [Type] });
    const [results, expected] = [out(24), out(24)];
    for (let globalId = 0; globalId < 24; globalId++) search({ globalId }, expected, 5);
    await queue.parallelFor({ global: 24, local: 12 }, inGroups, results, 5);
    t.equal(difference(results, expected), undefined);
  }
});

await t.test('closures, strings and unset variables mean what they do in JavaScript', async (t) => {
  const EDGE = 'left';
  const cases = {
    'each pass has its own counter'(item, results) {
      let previous = () => 9;
      for (let k = 0; k < 3; k++) {
        results[item.globalId] += previous();
        previous = () => k;
      }
    },
    'a string that also names a role'(item, results) {
      results[item.globalId] = (EDGE === 'both' ? 1 : 2) + (`lef\x74` === EDGE ? 10 : 20);
    },
    'an unset flag is not false'(item, results) {
      let flag;
      if (item.globalId > 5) flag = true;
      results[item.globalId] = +(flag && item.globalId < 9);
    },
  };
  for (const [name, fn] of Object.entries(cases))
    await agrees(t, name, N, fn, [out()], { uses: () => [EDGE] });
});

await t.test('no update is lost', async (t) => {
  const [counts, sums] = [new Int32Array(3), new Float32Array(3)];
  const tally = kernel((item, counts, sums) => {
    counts[item.globalId % 2]++;
    counts[2] -= 2;
    sums[item.globalId & 1] += 0.5;
    if (item.globalId % 4 === 1) sums[2] -= 0.25;
  });
  await queue.parallelFor(1001, tally, counts, sums);
  t.same([...counts, ...sums], [501, 500, -2002, 250.5, 250, -62.5]);
});

await t.test('Atomics', async (t) => {
  const [cells, tickets] = [Int32Array.of(0, 0, -1, 0, 0, 0, 0), new Int32Array(N)];
  const each = kernel((item, cells, tickets) => {
    const i = item.globalId;
    tickets[i] = Atomics.add(cells, 0, 1);
    Atomics.sub(cells, 1, i);
    Atomics.and(cells, 2, ~(1 << (i % 8)));
    Atomics.or(cells, 3, 1 << (i % 8));
    Atomics.xor(cells, 4, i);
    for (let seen = Atomics.load(cells, 5); seen < i;) seen = Atomics.compareExchange(cells, 5, seen, i);
    if (i === 5) Atomics.store(cells, 6, Atomics.exchange(cells, 6, 1) + 9);
  });
  await queue.parallelFor(N, each, cells, tickets);
  const all = series(Int32Array, N, (at) => at);
  t.same([...cells], [N, (-N * (N - 1)) / 2, -256, 255, all.reduce((a, b) => a ^ b), N - 1, 9]);
  t.same(tickets.sort(), all);
});

await t.test("precision 'f32' rounds an operation on f32, unless an operand is f64", async (t) => {
  const fn = (_item, results, singles, doubles, plain) => {
    results[0] = singles[0] * plain;
    results[1] = singles[0] * doubles[0];
    results[2] = plain * plain;
    results[3] = Math.fround(plain) / 3;
    results[4] = Number(singles[0]) / 3;
    let narrow = 0;
    let wide = Number(0);
    for (let k = 0; k < 100; k++) {
      narrow += singles[0];
      wide += singles[0];
    }
    results[5] = narrow;
    results[6] = wide;
  };
  const { fround } = Math;
  const [results, single] = [out(7), fround(0.1)];
  await queue.parallelFor(
    1,
    kernel(fn, { precision: 'f32' }),
    results,
    Float32Array.of(0.1),
    Float64Array.of(0.3),
    0.7,
  );
  const hundred = (round) => new Array(100).fill(single).reduce((a, b) => round(a + b));
  const expected = [
    fround(single * fround(0.7)),
    single * 0.3,
    0.7 * 0.7,
    fround(fround(0.7) / 3),
    single / 3,
    hundred(fround),
    hundred(Number),
  ];
  t.equal(difference(results, expected), undefined);
  await agrees(t, 'by default nothing is rounded', 1, fn, [
    out(7),
    Float32Array.of(0.1),
    Float64Array.of(0.3),
    0.7,
  ]);
});

await t.test('one kernel serves arguments of any size and sign', async (t) => {
  const fn = (item, results, a, b) => {
    results[item.globalId] = (item.globalId * a + b) % 1000;
  };
  const affine = kernel(fn);
  for (const a of [3, 2 ** 20, 2 ** 31, -5, 0.25, 0, 2 ** 53, NaN, 40, -0]) {
    const results = out();
    await queue.parallelFor(N, affine, results, a, -a);
    t.equal(
      difference(
        results,
        series(Float64Array, N, (i) => (i * a - a) % 1000),
      ),
      undefined,
      String(a),
    );
  }
});
