// Type-checks and runs the manual's examples: each ```ts block that imports tsmpi.
//   // tsmpirun -n 4 name.ts   as its first line, is the command. The default is two ranks.
//   ```text output             after it, holds the lines that it prints, in any order. … matches anything.
//   ```ts fails                must exit with an error.
//   ```ts no-run               is only type-checked.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import t from 'tap';
import { launch, ROOT, run } from './support/launch.ts';

const PAGES = ['README.md', ...readdirSync(`${ROOT}docs`).map((name) => `docs/${name}`)].filter(
  (page) => page.endsWith('.md') && existsSync(ROOT + page),
);

function examplesOf(page) {
  const text = readFileSync(ROOT + page, 'utf8');
  const examples = [];
  for (const { 1: fence, 2: body, index } of text.matchAll(/^```(.*)\n([^]*?)^```$/gm)) {
    const [language, mark] = fence.split(' ');
    if (fence === 'text output') examples.at(-1).output = body;
    if (language !== 'ts' || !body.includes("from 'tsmpi'")) continue;
    const args = (/^\/\/ tsmpirun (.*)/.exec(body)?.[1] ?? '-n 2 example.ts').split(/ +/);
    examples.push({ name: `${page}:${text.slice(0, index).split('\n').length}`, body, mark, args });
  }
  return examples;
}

/** The expected lines that were not printed, and the printed ones that were not expected. */
function compare(expected, printed) {
  const extra = printed.split('\n').filter(Boolean);
  const missing = expected.split('\n').filter((line) => {
    const pattern = line.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replaceAll('…', '.*');
    const at = extra.findIndex((other) => new RegExp(`^${pattern}$`).test(other));
    return line !== '' && (at < 0 || !extra.splice(at, 1));
  });
  return { missing, extra };
}

const folder = t.testdir({
  'tsconfig.json': JSON.stringify({
    extends: `${ROOT}tsconfig.json`,
    compilerOptions: { noUnusedLocals: false, noUnusedParameters: false },
    include: ['**/*.ts'],
  }),
});

t.jobs = 2;
for (const { name, body, mark, args, output } of PAGES.flatMap(examplesOf)) {
  const cwd = `${folder}/${name.replace(/\W/g, '-')}`;
  mkdirSync(cwd);
  writeFileSync(`${cwd}/${args.find((arg) => arg.endsWith('.ts'))}`, body);
  if (mark === 'no-run') continue;
  void t.test(name, async (t) => {
    const { status, stdout, stderr } = await launch(args, { cwd });
    t.equal(status !== 0, mark === 'fails', `exit status ${status} ${stderr}`);
    if (output) t.same(compare(output, stdout + stderr), { missing: [], extra: [] });
  });
}

void t.test('the examples type-check', async (t) => {
  const { status, stdout } = await run([process.execPath, 'node_modules/typescript/bin/tsc', '-p', folder], {
    timeoutMs: 200_000,
  });
  t.same({ status, stdout }, { status: 0, stdout: '' });
});
