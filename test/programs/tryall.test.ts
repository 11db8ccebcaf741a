import t from 'tap';
import { launch } from '../support/launch.ts';

const passed = (ranks) => ({ status: 0, stdout: `tryall: all is well on ${ranks}\n`, stderr: '' });

await t.test('1 rank', async (t) => t.same(await launch(['-n', 1, 'tryall']), passed('1 rank')));

for (const ranks of [2, 3, 5, 8, 16]) {
  await t.test(`${ranks} ranks`, async (t) => {
    t.same(await launch(['-n', ranks, 'tryall'], { timeoutMs: 200_000 }), passed(`${ranks} ranks`));
  });
}

await t.test('over ZeroMQ', async (t) => {
  t.same(await launch(['-n', 5, '--transport', 'zmq', 'tryall']), passed('5 ranks'));
});
