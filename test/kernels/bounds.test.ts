import t from 'tap';
import { kernel, local } from '../../index.ts';
import { cFunction, whyNoLibc } from '../../system/libc.ts';
import { viewAt } from '../../system/mapping.ts';
import { onWasm, queue } from './device.ts';
import { disagreement, refusal } from './oracle.ts';

const LENGTH = 100;

await t.test(
  'a bad index rejects with its value, work-item and line, and touches nothing outside',
  async (t) => {
    const cases = [
      ['index 100 is out of range for array (length 100), in work-item 99', (item) => item.globalId + 1],
      ['index -1 is out of range for array (length 100), in work-item 0', (item) => item.globalId - 1],
      ['index -1 is out of range for array (length 100), in work-item 99', (item) => 98 - item.globalId],
      [
        'index 100 is out of range for array (length 100), in work-item 37',
        (item) => (item.globalId === 37 ? 100 : 0),
      ],
      [
        'index 0.5 into array is not a whole number, in work-item 20',
        (item) => (item.globalId === 20 ? 0.5 : 1),
      ],
      ['index NaN into array is not a whole number, in work-item 0', (item) => item.globalId / item.globalId],
      [
        'index 4294967296 is out of range for array (length 100), in work-item 5',
        (item) => (item.globalId === 5 ? 2 ** 32 : 0),
      ],
      ['is out of range for array (length 100), in work-item', (item, two) => item.globalId * two],
      [
        'is out of range for array (length 100), in work-item',
        (item, two) => Math.imul(item.globalId, two << 29),
      ],
    ];
    for (const [problem, index] of cases) {
      const whole = new Int32Array(3 * LENGTH);
      const store = kernel((item, array, two) => void (array[index(item, two)] = 1), { uses: () => [index] });
      const message = await refusal(queue.parallelFor(LENGTH, store, whole.subarray(LENGTH, 2 * LENGTH), 2));
      const [first, place, line, caret] = message.split('\n');
      t.ok(first.includes(problem), first);
      t.match(place, /bounds\.test\.ts:\d+:\d+/);
      t.ok(line.slice(caret.indexOf('^')).startsWith('array[index('));
      t.notOk(whole.some((value, at) => value !== 0 && (at < LENGTH || at >= 2 * LENGTH)));
    }
  },
);

await t.test('loads, local memory and private arrays are checked too', async (t) => {
  const guarded = kernel((item, array, marks) => (marks[item.globalId] ? array[item.globalId - 3] : 0));
  const marks = new Uint8Array(32).fill(1, 2);
  t.match(
    await refusal(queue.reduce(32, 'sum', guarded, new Float32Array(32), marks)),
    /index -1 .* work-item 2\n/,
  );
  const inLocal = kernel((item, tile) => {
    if (item.localId > 4) tile[item.localId + 1] = 1;
  });
  t.match(
    await refusal(queue.parallelFor({ global: 32, local: 32 }, inLocal, local(Int32Array, 32))),
    /index 32 .* tile/,
  );
  const inPrivate = kernel((item) => new Float32Array(8)[item.x + item.y]);
  t.match(await refusal(queue.reduce([8, 2], 'sum', inPrivate)), /index 8 .*work-item 15 \(x = 7, y = 1\)/);
});

await t.test('a check that one launch has no need of is made in the next', async (t) => {
  const ninth = kernel((_item, array) => array[8]);
  t.equal(await queue.reduce(1, 'sum', ninth, new Int8Array(9).fill(4)), 4);
  t.match(await refusal(queue.reduce(1, 'sum', ninth, new Int8Array(8))), /index 8 is out of range/);
});

await t.test('no proof is off by one near a large power of two', async (t) => {
  const digits = kernel((_item, counts, number) => {
    let count = 0;
    for (let left = number; left >= 1; left = Math.floor(left / 2)) count++;
    return counts[count];
  });
  t.match(
    await refusal(queue.reduce(1, 'sum', digits, new Int8Array(53), 2 ** 52)),
    /index 53 is out of range/,
  );
  const above = (_item, results, large, small) => {
    results[0] = 8 * small * small * small + (large > 2 ** 50 ? 1 : 0);
  };
  t.equal(await disagreement(1, above, [new Float64Array(1), 2 ** 50 + 1, 101]), undefined);
});

const skip = whyNoLibc() ?? (!onWasm && 'the arrays are copied');

await t.test('no load reaches past an array that lies between forbidden pages', { skip }, async (t) => {
  const PAGE = 65536;
  const [PRIVATE_ANONYMOUS, READ_WRITE] = [0x22, 3];
  const start = cFunction('intptr_t mmap(uintptr_t, size_t, int, int, int, long)')()(
    0,
    3 * PAGE,
    0,
    PRIVATE_ANONYMOUS,
    -1,
    0,
  );
  cFunction('int mprotect(uintptr_t, size_t, int)')()(start + PAGE, PAGE, READ_WRITE);
  const page = viewAt(start + PAGE, PAGE);
  new Uint8Array(page).forEach((_, at, bytes) => (bytes[at] = (at * 37) % 251));

  const atBothEnds = (item, results, array, step) => {
    const i = item.globalId;
    const last = array.length - 1;
    let sum =
      array[i] + array[last - 31 + i] + array[last - i] + array[31 - i] + array[last - (31 - i) * step];
    sum +=
      array[2 * i] +
      array[last - 62 + 2 * i] +
      array[last - 93 + 3 * i] +
      array[last - 124 + 4 * i] +
      array[62 - 2 * i];
    for (let shift = -40; shift < 40; shift++) {
      if (i + shift >= 0) sum += array[i + shift];
      if (i + shift <= 0) array[last + i + shift] += 0;
    }
    results[i] = sum;
  };
  for (const Type of [Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Float64Array]) {
    const array = new Type(page);
    if (Type === Float64Array) array.forEach((_, at) => (array[at] = at));
    t.equal(await disagreement(32, atBothEnds, [new Float64Array(32), array, 5]), undefined, Type.name);
  }
});
