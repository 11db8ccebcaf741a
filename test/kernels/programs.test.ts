import t from 'tap';
import { launch, run } from '../support/launch.ts';

for (const ranks of [1, 7, 16]) {
  await t.test(`pi on ${ranks} ranks`, async (t) => {
    const { status, stdout } = await launch(['-n', ranks, 'pi']);
    t.equal(status, 0);
    t.equal(stdout.match(/^rank \d+ of \d+ runs on /gm)?.length, ranks);
    t.ok(Math.abs(Number(/pi = (\S+)/.exec(stdout)?.[1]) - Math.PI) < 1e-9, stdout);
  });
}

await t.test('pi drops no step when the ranks do not divide them, and refuses a bad count', async (t) => {
  const { stdout } = await launch(['-n', 3, 'pi', '--steps', 2]);
  t.equal(Number(/pi = (\S+)/.exec(stdout)?.[1]), 2 / (1 + 0.25 ** 2) + 2 / (1 + 0.75 ** 2));
  t.match(await launch(['-n', 2, 'pi', '--steps', 0]), { status: 2, stderr: /--steps takes a whole number/ });
});

for (const [ranks, length] of [
  [2, 2 ** 21],
  [3, 1_000_003],
  [2, 1],
]) {
  await t.test(`reduction of ${length} values on ${ranks} ranks`, async (t) => {
    const { status, stdout } = await launch(['-n', ranks, 'reduction', '--length', length]);
    t.equal(status, 0);
    t.equal(stdout.match(/ passed$/gm)?.length, 7, stdout);
  });
}

await t.test('named-barrier passes its six cases', async (t) => {
  const { status, stdout } = await launch(['-n', 2, 'named-barrier']);
  t.equal(status, 0);
  t.equal(stdout.match(/^case \d: .*: passed$/gm)?.length, 6, stdout);
});

await t.test("a program's own WebAssembly keeps its bounds checks and its flags", async (t) => {
  const flags = parseInt(process.versions.node) < 24 ? ['--experimental-wasm-memory64'] : [];
  t.same(await run([process.execPath, ...flags, 'test/kernels/programs/own-wasm.mjs']), {
    status: 0,
    stdout: 'memory access out of bounds\ntrue\n',
    stderr: '',
  });
});
