import t from 'tap';
import { launch } from '../support/launch.ts';

await t.test('conjugate gradients find the known solution', async (t) => {
  const { stdout, stderr } = await launch(['-n', 3, 'examples/conjugate-gradient.ts', 50]);
  t.equal(stderr, '');
  const [, iterations, error] = /^2500 unknowns, (\d+) iterations.*\nlargest error (.*)\n$/.exec(stdout);
  t.ok(iterations > 50 && iterations < 250, iterations);
  t.ok(error < 1e-9, error);
});

await t.test('words are counted across files', async (t) => {
  const files = {
    'a.txt': "The cat's hat,\r\nthe END",
    'b.txt': '',
    'c.txt': 'Été, été; the hat\n'.repeat(5000),
    'd.txt': '\uFEFFconstructor',
  };
  const folder = t.testdir(files);
  const paths = Object.keys(files).map((name) => `${folder}/${name}`);
  t.same(await launch(['-n', 3, 'examples/word-count.ts', ...paths]), {
    status: 0,
    stdout:
      "20006 words in 4 files, 6 distinct\n10000 été\n5002 the\n5001 hat\n1 cat's\n1 constructor\n1 end\n",
    stderr: '',
  });
});

await t.test('particles that migrate end where they do on one rank', async (t) => {
  const simulate = async (ranks) =>
    (await launch(['-n', ranks, 'examples/particles.ts', 20_000, 60])).stdout.split('\n');
  const [alone, shared] = [await simulate(1), await simulate(4)];
  t.match(alone[0], /^20000 particles after 60 steps; cell \d+ is the fullest, with \d\d+$/);
  t.equal(shared[0], alone[0]);
  t.match(shared[1], /^[1-9]\d+ migrations between 2 × 2 ranks$/);
});
