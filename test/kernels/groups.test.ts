import t from 'tap';
import { kernel, local } from '../../index.ts';
import { queue } from './device.ts';
import { difference, refusal, series } from './oracle.ts';

/** Launches `fn(item, results, shared)` with an element of each for every work-item. */
async function inGroups(groups, size, fn, sharedLength = size) {
  const results = new Float64Array(groups * size);
  await queue.parallelFor(
    { global: results.length, local: size },
    kernel(fn),
    results,
    local(Float64Array, sharedLength),
  );
  return results;
}

async function gives(t, name, groups, size, fn, expected) {
  const oracle = series(Float64Array, groups * size, (at) => expected(at % size, Math.floor(at / size)));
  t.equal(difference(await inGroups(groups, size, fn), oracle), undefined, name);
}

await t.test('the ids of three-dimensional groups', async (t) => {
  const results = new Int32Array(6 * 4 * 6 * 4);
  const ids = kernel((item, results) => {
    const at = 4 * item.globalId;
    results[at] = item.localX + 10 * item.localY + 100 * item.localZ;
    results[at + 1] = item.groupX + 10 * item.groupY + 100 * item.groupZ;
    results[at + 2] = item.localId + 100 * item.groupId;
    results[at + 3] = item.localSize + 100 * item.groupCount;
  });
  await queue.parallelFor({ global: [6, 4, 6], local: [3, 2, 2] }, ids, results);
  const expected = [];
  for (let id = 0; id < 144; id++) {
    const [x, y, z] = [id % 6, Math.floor(id / 6) % 4, Math.floor(id / 24)];
    const [lx, ly, lz, gx, gy, gz] = [x % 3, y % 2, z % 2, Math.floor(x / 3), y >> 1, z >> 1];
    expected.push(
      lx + 10 * ly + 100 * lz,
      gx + 10 * gy + 100 * gz,
      lx + 3 * ly + 6 * lz + 100 * (gx + 2 * gy + 4 * gz),
      1212,
    );
  }
  t.equal(difference(results, expected), undefined);
});

await t.test('groups of any size pass values round through local memory', async (t) => {
  const rotate = (item, results, shared) => {
    let value = item.globalId + shared[item.localId];
    for (let turn = 0; turn < item.groupId + 20; turn++) {
      shared[item.localId] = value;
      item.barrier();
      value = shared[(item.localId + 1) % item.localSize];
      item.barrier();
    }
    if (item.localId === 3) return;
    results[item.globalId] = value;
  };
  for (const size of [1, 5, 16, 50, 1023, 1024]) {
    await gives(t, `${size}`, 3, size, rotate, (id, group) =>
      id === 3 ? 0 : group * size + ((id + group + 20) % size),
    );
  }
});

await t.test('barriers stand in any control flow that the group shares', async (t) => {
  const untilFlagged = (item, results, shared) => {
    const own = new Int32Array(50);
    let rounds = 0;
    for (;;) {
      own[(item.localId + rounds++) % 50]++;
      if (item.localId === 39 && rounds === 60 + item.groupId) shared[0] = 1;
      item.barrier();
      const done = shared[0];
      item.barrier();
      if (done) break;
    }
    results[item.globalId] = rounds + own[item.localId] / 4;
  };
  await gives(
    t,
    'a loop that ends on a flag in local memory',
    2,
    40,
    untilFlagged,
    (_, group) => 60.5 + group,
  );
  const alikeByChance = (item, results, shared) => {
    shared[item.localId] = item.localId;
    if (results[item.globalId] !== 0 || item.groupId === 1) return;
    item.barrier();
    results[item.globalId] = shared[39 - item.localId];
  };
  await gives(t, 'a test that each work-item makes on its own data', 3, 40, alikeByChance, (id, group) =>
    group === 1 ? 0 : 39 - id,
  );
});

await t.test('a group has 64 KiB of local memory, which starts as zeros', async (t) => {
  const results = await inGroups(
    3,
    32,
    (item, results, shared) => {
      for (let at = item.localId; at < shared.length; at += 32) results[item.globalId] += ++shared[at];
    },
    8192,
  );
  t.same(new Set(results), new Set([256]));
});

await t.test('sub-groups', async (t) => {
  const cases = {
    ids: [
      (_, { id, lane, size }) => 1000 * size + 20 * id + lane,
      (id) => 16_000 + 20 * (id >> 4) + (id % 16),
    ],
    broadcast: [(id, sub) => sub.broadcast(id / 2, 3), (id) => (id - (id % 16) + 3) / 2],
    shuffle: [(id, sub) => sub.shuffle(id, sub.lane ^ 5), (id) => id ^ 5],
    reduce: [
      (id, sub) => sub.reduce(id, 'sum') + sub.reduce(id + 0.5, 'min'),
      (id) => 17 * (id - (id % 16)) + 120.5,
    ],
    any: [(id, sub) => +sub.reduce(id === 20, 'any'), (id) => +(id >> 4 === 1)],
    scan: [(_, sub) => sub.scan(sub.lane + 1, 'sum'), (id) => (((id % 16) + 1) * ((id % 16) + 2)) / 2],
    'among the active lanes': [
      (id, sub) => (id % 2 ? sub.scan(1, 'sum') + sub.reduce(100, 'sum') : 0),
      (id) => (id % 2 ? 800 + ((id % 16) + 1) / 2 : 0),
    ],
  };
  for (const [name, [value, expected]] of Object.entries(cases)) {
    const results = new Float64Array(96);
    const each = kernel(
      (item, results) => void (results[item.globalId] = value(item.localId, item.subGroup)),
      { uses: () => [value] },
    );
    await queue.parallelFor({ global: 96, local: 48 }, each, results);
    t.equal(
      difference(
        results,
        series(Float64Array, 96, (at) => expected(at % 48)),
      ),
      undefined,
      name,
    );
  }
});

await t.test('a pipeline of three stages signals inside role branches', async (t) => {
  // Barriers 1 and 3 say that a slot is full, and 2 and 4 that it is free again.
  const pipeline = (item, results, slots) => {
    const { id: stage, lane } = item.subGroup;
    let total = 0;
    for (let batch = 0; batch < 25; batch++) {
      let value = 100 * batch + lane + item.groupId;
      if (stage > 0) {
        item.signal(2 * stage - 1, 'consumer', 1, 1);
        item.wait(2 * stage - 1);
        value = 2 * slots[16 * (stage - 1) + 15 - lane];
        item.signal(2 * stage, 'producer', 1, 1);
      }
      if (stage < 2) {
        slots[16 * stage + lane] = value;
        item.signal(2 * stage + 1, 'producer', 1, 1);
        item.signal(2 * stage + 2, 'consumer', 1, 1);
        item.wait(2 * stage + 2);
      } else {
        total += value * batch;
      }
    }
    item.barrier();
    results[item.globalId] = total;
  };
  const expected = (id, group) =>
    series(Array, 25, (batch) => 4 * (100 * batch + id - 32 + group) * batch).reduce((a, b) => a + b);
  await gives(t, 'in order', 3, 48, pipeline, (id, group) => (id < 32 ? 0 : expected(id, group)));
});

await t.test("the role 'both' counts on each side, and a completed barrier resets", async (t) => {
  const swap = (item, results, shared) => {
    const pair = 14 + (item.subGroup.id >> 1);
    let value = item.localId;
    for (let turn = 0; turn < 6; turn++) {
      if (turn % 2 === 0) shared[item.localId] = value;
      else value = shared[item.localId ^ 16] + 1;
      item.signal(pair, 'both', 2, 2);
      item.wait(pair);
    }
    results[item.globalId] = value;
  };
  await gives(t, 'two pairs', 2, 64, swap, (id) => (id ^ 16) + 3);
});

await t.test('a barrier that can never complete rejects with its line', async (t) => {
  const cases = [
    [
      /can never complete/,
      'item.barrier()',
      (item) => {
        if (item.localId < 16) item.barrier();
      },
    ],
    [
      /can never complete/,
      'item.barrier()',
      (item) => {
        if (item.localId === 3) return;
        item.barrier();
      },
    ],
    [
      /can never complete/,
      'item.wait(1)',
      (item) => {
        item.signal(1, 'consumer', 1, 2);
        item.wait(1);
      },
    ],
    [/has not signalled barrier 2/, 'item.wait(2)', (item) => item.wait(2)],
    [/must be from 1 to 15, not 16/, 'item.signal(', (item) => item.signal(16, 'both', 2, 2)],
    [/can never complete in a group of 2 sub-groups/, 'item.signal(', (item) => item.signal(1, 'both', 3, 3)],
    [/different arguments/, 'item.signal(', (item) => item.signal(1 + (item.localId & 1), 'both', 2, 2)],
    [
      /lane 16 is not from 0 to 15/,
      'item.subGroup.shuffle',
      (item) => item.subGroup.shuffle(1, item.subGroup.lane + 1),
    ],
  ];
  for (const [problem, text, fn] of cases) {
    const message = await refusal(inGroups(2, 32, fn));
    t.match(message, problem);
    const [, place, line, caret] = message.split('\n');
    t.match(place, /groups\.test\.ts:\d+:\d+/);
    t.ok(line.slice(caret.indexOf('^')).startsWith(text), message);
  }
  t.match(
    await refusal(
      queue.parallelFor(
        32,
        kernel((item) => item.barrier()),
      ),
    ),
    /needs work-groups/,
  );
});
