import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import t from 'tap';
import { launch } from '../support/launch.ts';
import { seeded } from '../support/random.ts';

const cwd = t.testdir();
const save = (name, text) => writeFileSync(`${cwd}/${name}`, text);
const load = (name) => readFileSync(`${cwd}/${name}`, 'utf8');
const kmeans = (ranks, args) => launch(['-n', ranks, 'kmeans', ...args.split(' ').filter(Boolean)], { cwd });

await t.test('agrees with sequential code in every shape', async (t) => {
  const outcome = await launch(['-n', 3, 'test/programs/programs/clusterings.ts'], { timeoutMs: 200_000 });
  t.same(outcome, { status: 0, stdout: 'ok\n', stderr: '' });
});

await t.test('clusters and verifies generated points when there is no file', async (t) => {
  t.match(await kmeans(2, ''), {
    status: 0,
    stdout: /^786432 points in 2 dimensions\n(.*\n){21}stopped at the limit of 7 iterations\n.*\nPASSED/,
  });
});

await t.test('prints only JSON, and writes labels and a plot in which names stay text', async (t) => {
  save('a&b.csv', 'name,<script>x</script>,y\x1b[2J\n=1+1,0,0\nb,10,0\n\nc,0,2\nd,10,4\ne,10,2\n');
  const { stdout, stderr } = await kmeans(3, 'a&b.csv -k 2 --init first --json --labels l.txt --plot p.svg');
  t.equal(stdout, '{"centroids":[[0,1],[10,2]],"sizes":[2,3],"inertia":10,"iterations":2}\n');
  t.match(stderr, /skipped line 1.*\n.*skipped column 1 \("name"\).*\n.*skipped line 4, a blank line/);
  t.equal(load('l.txt'), '0\n1\n0\n1\n1\n');
  const plot = load('p.svg');
  t.match(plot, '<title>a&#38;b.csv</title>');
  t.match(plot, '&#60;script&#62;x');
  t.notOk(plot.includes('<script') || plot.includes('\x1b'));
  t.equal(plot.match(/r="3.5"/g).length, 5);
});

await t.test('k-means++ finds separate clouds, the same way on any number of ranks', async (t) => {
  const { next } = seeded(2);
  const row = (_, i) => [0, 1, 2].map((axis) => 100 * (((i % 8) >> axis) & 1) + next()).join();
  save('clouds.csv', Array.from({ length: 4000 }, row).join('\n'));
  const results = [];
  for (const [ranks, seed] of [
    [1, 5],
    [4, 5],
    [1, 6],
  ]) {
    const { stdout } = await kmeans(
      ranks,
      `clouds.csv -k 8 --seed ${seed} --json --labels ${results.length}.txt`,
    );
    results.push(JSON.parse(stdout));
  }
  for (const { sizes } of results) t.same(sizes, Array(8).fill(500));
  t.equal(load('0.txt'), load('1.txt'));
  t.not(load('0.txt'), load('2.txt'));
});

await t.test('takes fewer rows than ranks, and fewer distinct points than clusters', async (t) => {
  save('few.csv', '1,2\n1,2\n5,6\n');
  const { stdout, stderr } = await kmeans(4, 'few.csv -k 4 --json --precision f32 --verify --plot few.svg');
  const { sizes, inertia, centroids } = JSON.parse(stdout);
  t.same([sizes.toSorted((a, b) => a - b), inertia], [[0, 0, 1, 2], 0]);
  t.ok(centroids.flat().every(Number.isFinite));
  t.match(stderr, /2 of the 4 clusters are empty\n.*PASSED/);
  t.notMatch(load('few.svg'), 'NaN');
});

await t.test('names the physical line of a fault in any rank’s part', async (t) => {
  const rows = '"two\nlines",1.5,2.5\r\n\r\n'.repeat(100);
  for (const [fault, message] of [
    ['a,1', 'the row has 2 fields, but the others have 3'],
    ['a,,2', 'column 2 ("x") is empty'],
    ['a,1,2.5kg', '"2.5kg" in column 3 ("y") is not a number'],
  ]) {
    save('bad.csv', `Title\nname,x,y\n${rows}${fault}\n${rows}a,later,fault\n`);
    t.match(await kmeans(3, 'bad.csv -k 2'), {
      status: 1,
      stdout: /^$/,
      stderr: `bad.csv, line 303: ${message}`,
    });
  }
});

await t.test('refuses what it cannot do, and says why', async (t) => {
  save('good.csv', 'x,y\n1,2\n3,4\n');
  save('empty.csv', 'x,y\n');
  save('commas.csv', '1,234\t5\n6,789\t7\n');
  save('huge.csv', '1e30,0\n-1e30,1\n');
  for (const [args, status, message] of [
    ['good.csv', 2, 'give the number of clusters with -k'],
    ['good.csv -k 0', 2, '-k takes a whole number from 1'],
    ['none.csv -k 2', 1, 'none.csv cannot be read: no such file or directory'],
    ['empty.csv -k 2', 1, 'has no column of numbers'],
    ['commas.csv -k 2', 1, 'line 1: the comma in 1,234 may mark decimals or thousands'],
    ['good.csv -k 2 --columns z', 1, 'there is no column "z"'],
    ['good.csv -k 2 --labels ./good.csv', 1, 'it is the input'],
    ['huge.csv -k 1 --precision f32 --labels huge.txt', 1, 'too large for f32: use --precision f64'],
  ]) {
    t.match(await kmeans(1, args), { status, stdout: /^$/, stderr: message }, args);
  }
  t.equal(load('good.csv'), 'x,y\n1,2\n3,4\n');
  t.notOk(existsSync(`${cwd}/huge.txt`));
});
