import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { buildSync } from 'esbuild';
import t from 'tap';
import ts from 'typescript';
import { helper, kernel } from '../../index.ts';
import { launch, ROOT, run } from '../support/launch.ts';
import { onWasm, queue } from './device.ts';
import { refusal } from './oracle.ts';

const ownLines = readFileSync(new URL(import.meta.url), 'utf8').split('\n');

await t.test('what is outside the language is an error with file, line and caret', async (t) => {
  const OUTER = 3;
  let counter = 0;
  const cases = [
    [/OUTER comes from outside the function: list it in uses/, 'OUTER', () => 1 + OUTER],
    [/Math.random is not in the kernel language/, 'random', () => Math.random()],
    [/Atomics.notify is not in/, 'notify', (_item, ints) => Atomics.notify(ints, 0)],
    [/an object is not in/, '{ a: 1 }', () => ({ a: 1 }).a],
    [/a number is needed here, not a string/, "'a' +", (item) => 'a' + item.x],
    [/`.fill` of an array is not in/, 'fill', (_item, ints) => ints.fill(0)],
    [/item.globalID is not in/, 'globalID', (item) => item.globalID],
    [/console comes from outside/, 'console', () => console.log(1)],
    [/counter is outside the kernel/, 'counter++', () => counter++],
    [/size of a private array must be a constant/, 'new Float32Array', (item) => new Float32Array(item.x)[0]],
    [/an async function is not in/, 'async', async () => 1],
    [/returns no value to reduce/, 'undefined', () => undefined],
  ];
  for (const [problem, text, fn] of cases) {
    const message = await refusal(queue.reduce(4, 'sum', kernel(fn), new Int32Array(4)));
    t.match(message, problem);
    const [, place, shown, caret] = message.split('\n');
    const [, line, column] = /source\.test\.ts:(\d+):(\d+)/.exec(place);
    t.equal(shown.trim(), ownLines[line - 1].trim());
    t.ok(
      ownLines[line - 1].slice(column - 1).startsWith(text) &&
        shown.slice(caret.indexOf('^')).startsWith(text),
      message,
    );
  }
});

await t.test('telling undefined from NaN as the kernel runs is refused', async (t) => {
  const unsetUnless = (condition) => (condition ? 1 : undefined);
  const cases = [
    (item) => {
      let [value, sum] = [1, 0];
      for (let k = 0; k < item.x; k++) {
        sum += value ?? 7;
        value = unsetUnless(k > 1);
      }
      return sum;
    },
    (item) => ((value = 3) => value)(unsetUnless(item.x)),
    (item) => Number.isNaN(unsetUnless(item.x)),
  ];
  for (const fn of cases) {
    const launched = queue.reduce(4, 'sum', kernel(fn, { uses: () => [unsetUnless] }));
    t.match(await refusal(launched), /a variable that may be unset is not in the kernel language/);
  }
});

await t.test('an error in a helper names it and its caller', async (t) => {
  const SCALE = 2;
  const scaled = (x) => x * SCALE;
  function outer(item) {
    return scaled(item.x);
  }
  const message = await refusal(queue.reduce(0, 'sum', kernel(outer, { uses: () => [scaled] })));
  t.match(message, /^kernel outer: SCALE .*helper\(fn, .*\n {2}at scaled \(.*called from outer \(/s);
  const endless = helper((x) => endless(x), { uses: () => [endless] });
  t.match(
    await refusal(
      queue.reduce(
        1,
        'sum',
        kernel(() => endless(1), { uses: () => [endless] }),
      ),
    ),
    /recursion/,
  );
});

await t.test('kernels work the same whatever has compiled their source', async (t) => {
  const source = `${ROOT}test/kernels/programs/portable.ts`;
  // Within the repository, the name tsmpi means the package itself.
  const folder = `${ROOT}test/kernels/built.tmp.${process.pid}`;
  mkdirSync(folder);
  t.teardown(() => rmSync(folder, { recursive: true }));
  const node = (...args) => run([process.execPath, '--no-warnings', ...args]);
  const bundled = (outfile, options) => {
    buildSync({
      entryPoints: [source],
      outfile: `${folder}/${outfile}`,
      bundle: true,
      external: ['tsmpi'],
      platform: 'node',
      sourcemap: true,
      ...options,
    });
    return node(`${folder}/${outfile}`);
  };
  const compiledByTsc = (module, extension) => {
    for (const name of ['shapes', 'portable']) {
      const compilerOptions = { module, target: 'es2022', inlineSourceMap: true, inlineSources: true };
      const text = readFileSync(source.replace('portable', name), 'utf8').replace(
        'shapes.ts',
        `shapes.${extension}`,
      );
      writeFileSync(
        `${folder}/${name}.${extension}`,
        ts.transpileModule(text, { fileName: `${name}.ts`, compilerOptions }).outputText,
      );
    }
    return node(`${folder}/portable.${extension}`);
  };
  const ways = {
    tsmpirun: () => launch(['-n', 1, source]),
    tsx: () => node('--import', 'tsx', source),
    tsc: () => compiledByTsc('esnext', 'mjs'),
    'tsc to CommonJS': () => compiledByTsc('commonjs', 'cjs'),
    'a minifier': () => bundled('small.mjs', { format: 'esm', minify: true }),
    'a minifier that keeps names': () =>
      bundled('named.mjs', { format: 'esm', minify: true, keepNames: true }),
    "Node's type stripping": process.features.typescript && (() => node(source)),
    'tsmpi without koffi': () =>
      node('-r', `${ROOT}test/kernels/programs/no-koffi.cjs`, `${folder}/portable.mjs`),
  };
  const lines = readFileSync(source, 'utf8').split('\n');
  const line = lines.findIndex((text) => text.includes('values[shifted]'));
  for (const [name, way] of Object.entries(ways)) {
    const skip = !way ? 'this Node has none' : !onWasm && name.includes('koffi') && 'CUDA needs koffi';
    await t.test(name, { skip }, async (t) => {
      const { stdout, stderr } = await way();
      const [mixed, handed, problem, place, shown, caret] = stdout.split('\n');
      t.same([mixed, handed], ['1465', '120'], stderr);
      t.match(problem, /index 20 is out of range for \w+ \(length 20\), in work-item 19/);
      t.match(place, `portable.ts:${line + 1}:${lines[line].indexOf('values[') + 1}`);
      t.equal(shown.trim(), lines[line].trim());
      t.equal(caret.indexOf('^'), shown.indexOf('values['));
    });
  }
});
