// The kinds of program that run with no build step.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import t from 'tap';
import { launch, ROOT, run, shell } from '../support/launch.ts';

/** Writes the files outside any project, and runs the first on two ranks. */
async function launchFiles(files, ...args) {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "tsmpi it's #1 ")));
  for (const [name, text] of Object.entries<string>(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  const outcome = await launch(['-n', 2, Object.keys(files)[0], ...args], { cwd });
  rmSync(cwd, { recursive: true });
  return { ...outcome, stdout: outcome.stdout.replaceAll(cwd, '.') };
}

const twice = (line) => ({ status: 0, stdout: `${line}\n${line}\n`, stderr: '' });
const SUM = "console.log(await (await init()).allreduce(21, 'sum'))";

await t.test('pi on 1, 7 and 16 ranks', async (t) => {
  for (const ranks of [1, 7, 16]) {
    const { status, stdout, stderr } = await launch(['-n', ranks, 'pi']);
    t.same([status, stderr, stdout.match(/^rank /gm)!.length], [0, '', ranks]);
    t.match(stdout, /^pi = 3\.14159265\d+$/m);
  }
});

await t.test("every kind of file finds the launcher's own tsmpi", async (t) => {
  const module = `import { init } from 'tsmpi'; ${SUM}`;
  const script = `const { init } = require('tsmpi'); (async () => ${SUM})()`;
  const packageOf = (type) => ({ 'package.json': JSON.stringify({ type }) });
  const projects = [
    { 'a.ts': module },
    { 'a.ts': module, ...packageOf('commonjs') },
    { 'a.ts': script },
    { 'a.mts': `#!/usr/bin/env tsmpirun\r\n${module}` },
    { 'a.mjs': module },
    { 'a.js': "import './b.js'", 'b.js': module, ...packageOf('module') },
    { 'a.js': script },
    { 'a.cjs': script },
  ];
  for (const files of projects) t.same(await launchFiles(files), twice(42), Object.keys(files).join());
});

await t.test("TypeScript's ways to import", async (t) => {
  const files = {
    'main.ts': `\ufeffimport { a } from './a'; import { b } from './b.js'; import { c } from '@lib/c';
      import data from './data.json'; import d from 'dependency'; import type { Gone } from './gone';
      enum Kind { One = 1 }
      console.log(a, b, c, data.e, d, Kind.One, (await import('./a.ts')).a)`,
    'a.ts': 'export const a: number = 1',
    'b.ts': "export { a as b } from './a'",
    'lib/c.ts': 'export const c = 3',
    'data.json': '{ "e": 5 }',
    'node_modules/dependency/index.js': 'module.exports = 4',
    'tsconfig.json': '{ "compilerOptions": { "paths": { "@lib/*": ["./lib/*"] } } }',
  };
  t.same(await launchFiles(files), twice('1 1 3 5 4 1 1'));
  const late = { ...files, 'main.ts': `${files['main.ts']}; await import('./a' + '.ts')` };
  t.same(await launchFiles(late), twice('1 1 3 5 4 1 1'), 'with an import that is only known at run time');
});

await t.test('a program sees its own path and arguments', async (t) => {
  const source = 'console.log(import.meta.filename, __dirname, ...process.argv.slice(1))';
  t.same(await launchFiles({ 'src/a.ts': source }, '-x', 'y'), twice('./src/a.ts ./src ./src/a.ts -x y'));
});

await t.test('a child that a dependency forks sees its own path and arguments', async (t) => {
  const files = {
    'main.ts': "import 'dependency'",
    'node_modules/dependency/index.js': "require('child_process').fork(`${__dirname}/child.js`, ['x'])",
    'node_modules/dependency/child.js': 'console.log(...process.argv.slice(1))',
  };
  t.same(await launchFiles(files), twice('./node_modules/dependency/child.js x'));
});

await t.test('a worker thread runs TypeScript', async (t) => {
  const main = `import { Worker } from 'node:worker_threads';
    new Worker(new URL('worker.ts', import.meta.url)).on('message', console.log)`;
  const worker = "import { parentPort } from 'node:worker_threads'; parentPort!.postMessage(7 as number)";
  t.same(await launchFiles({ 'main.ts': main, 'worker.ts': worker }), twice(7));
});

await t.test('mistakes give one message with their place', async (t) => {
  const mistakes = [
    ['const a = ;', /main\.ts:1:10/],
    ["import './absent'", /Cannot find module.*absent/],
    [
      `import { createQueue, kernel } from 'tsmpi';
      const bad = kernel((item) => {
        return JSON.parse('1');
      });
      await (await createQueue()).reduce(4, 'sum', bad);`,
      /JSON[^]*main\.ts:3:|main\.ts:3:[^]*JSON/,
    ],
  ] as const;
  for (const [source, stderr] of mistakes) {
    const outcome = await launchFiles({ 'main.ts': source });
    t.match(outcome, { status: 1, stdout: /^$/, stderr });
    t.equal(outcome.stderr.match(/^tsmpirun: /gm)!.length, 1);
  }
});

await t.test(
  'a rank under a wrapper script joins the job, and a lone process is a world of one',
  async (t) => {
    const tour = [process.execPath, '--import', 'tsmpi/register', `${ROOT}test/clusters/programs/tour.ts`];
    t.match(await launch(['-n', 2, ...shell('"$@"; exit $?'), 'sh', ...tour]), {
      status: 0,
      stdout: 'sum 3',
    });
    t.match(await run(tour), { status: 0, stdout: 'sum 1' });
    t.match(await run(tour, { env: { OMPI_COMM_WORLD_SIZE: '4' } }), {
      status: 1,
      stderr: /cannot find each other/,
    });
  },
);
