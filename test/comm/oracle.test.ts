import t from 'tap';
import { tuning as SWITCH_POINTS } from '../../comm/tuning.ts';
import { BULK, check, EVERY_ALGORITHM, SIMPLEST_ALGORITHMS, ZEROMQ } from './support.ts';

await t.test('the switch points that these tests move exist', async (t) => {
  t.hasProps(SWITCH_POINTS, Object.keys(EVERY_ALGORITHM));
});
await t.test('one rank', (t) => check(t, { ranks: 1 }));
await t.test('two ranks', (t) => check(t, { ranks: 2, effort: 1 }));
await t.test('two ranks, with each algorithm', (t) =>
  check(t, { ranks: 2, tuning: EVERY_ALGORITHM, only: BULK }),
);
await t.test('nine ranks', (t) =>
  check(t, { ranks: 9, only: ['typedCalls', 'scalars', 'repeats'], effort: 0.1 }),
);

await t.test('no choice of algorithm changes a total', async (t) => {
  const only = ['typedCalls', 'floatBits'];
  const results = [
    await check(t, { ranks: 5, only, tuning: EVERY_ALGORITHM, effort: 0.5 }),
    await check(t, { ranks: 5, only, tuning: EVERY_ALGORITHM, flags: ZEROMQ }),
    await check(t, { ranks: 5, only, tuning: SIMPLEST_ALGORITHMS }),
  ];
  t.equal(new Set(results.map(({ totals }) => totals)).size, 1);
});

await t.test('both lanes, with a small budget', async (t) => {
  const tuning = { ...EVERY_ALGORITHM, ranksPerHost: 3, budgetBytes: 150_000 };
  const { log } = await check(t, { ranks: 7, tuning, effort: 0.1 });
  t.match(log, 'through shared memory');
  t.match(log, 'over ZeroMQ');
});

await t.test('both lanes', (t) => check(t, { ranks: 4, tuning: { ranksPerHost: 2 }, only: BULK }));
