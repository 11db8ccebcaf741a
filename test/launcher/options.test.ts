// The command line in both of mpirun's dialects.
import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { availableParallelism, hostname } from 'node:os';
import t from 'tap';
import { launch, run, shell, sortedLines, TSMPIRUN } from '../support/launch.ts';

const linesOf = async (args, options?) => sortedLines((await launch(args, options)).stdout);
const linuxOnly = { skip: process.platform !== 'linux' && 'needs Linux' };

await t.test('the rank count', async (t) => {
  for (const flag of ['-n', '-np', '--np', '-c']) {
    t.same(await linesOf([flag, 3, ...shell('echo $TSMPI_RANK')]), ['0', '1', '2'], flag);
  }
  t.equal((await linesOf(['echo', 'x'])).length, availableParallelism(), 'one for each core by default');
  for (const count of ['0', '-1', '2.5', 'four', '1e3', '0x2', '99999999']) {
    const stderr = `tsmpirun: -n needs a whole number from 1 to 65536, not '${count}'\n`;
    t.same(await launch(['-n', count, 'true']), { status: 2, stdout: '', stderr });
  }
});

await t.test('the default count follows the cores that the process may use', linuxOnly, async (t) => {
  const script = 'exec taskset -c "$(taskset -cp $$ | grep -o "[0-9]*$")" "$@"';
  t.equal((await run([...shell(script), 'sh', process.execPath, TSMPIRUN, 'echo', 'x'])).stdout, 'x\n');
});

await t.test('more ranks than slots', async (t) => {
  const job = ['--host', 'localhost:2', '-n', 3, 'echo', 'x'];
  t.equal((await linesOf(job)).length, 3);
  t.equal((await linesOf(['--oversubscribe', '--allow-run-as-root', ...job])).length, 3);
  t.match(await launch(['--nooversubscribe', ...job]), {
    status: 2,
    stderr: /3 ranks on localhost.* 2 slots/,
  });
});

await t.test('mistakes exit with 2 and one line', async (t) => {
  const mistakes = [
    [['--hostfle', 'x', 'true'], 'unknown option --hostfle; did you mean --hostfile?'],
    [['-tagoutput', 'true'], 'did you mean --tag-output?'],
    [['-n'], '-n needs a value'],
    [['-n', 2], 'name a program to run'],
    [['true', ':'], 'name a program to run'],
    [['--transport', 'pigeon', 'true'], 'pigeon'],
    [['--map-by', 'rack', 'true'], "--map-by needs slot, core, node or ppr:N:node, not 'rack'"],
    [['--timeout', 'soon', 'true'], '--timeout needs a number of seconds'],
    [['-n', 2, '--stdin', 2, 'true'], '--stdin 2 names no rank'],
    [['--hostfile', 'absent', 'true'], 'cannot read the hostfile'],
    [['--join', 'localhost:7400'], '--key-file'],
    [['--join', 'localhost:7400', '--key-file', 'package.json'], 'package.json does not hold a key'],
    [['--listen', '127.0.0.1:7400', 'true'], '--listen needs --agents'],
  ] as const;
  for (const [args, message] of mistakes) {
    const outcome = await launch([...args]);
    t.match(outcome, { status: 2, stdout: /^$/, stderr: /^tsmpirun: .*\n$/ }, args.join(' '));
    t.match(outcome.stderr, message);
  }
});

await t.test('--help and --version', async (t) => {
  t.match(await launch(['--help']), {
    status: 0,
    stdout: /built-in programs:\n.*\bpi\b[^]*tsmpirun -n 4 pi/,
  });
  t.match(await launch(['--version']), { status: 0, stdout: /^tsmpirun \d+\.\d+\.\d+\n$/ });
});

await t.test("what follows the program is the program's, as typed", async (t) => {
  const words = ['-n', '7', '--help', '', 'a b', '$HOME', '*', '"', "it's", '--', 'ü', '007'];
  const { stdout } = await launch(['-n', 1, 'printf', '[%s]', ...words]);
  t.equal(stdout, words.map((word) => `[${word}]`).join(''));
});

await t.test("a rank's variables", async (t) => {
  const print = shell('echo $TSMPI_RANK $TSMPI_SIZE $TSMPI_LOCAL_RANK $TSMPI_LOCAL_SIZE $INHERITED');
  t.same(await linesOf(['-n', 2, ...print], { env: { INHERITED: 'yes' } }), ['0 2 0 2 yes', '1 2 1 2 yes']);
});

await t.test('programs between colons form one world, each with its own variables', async (t) => {
  const print = shell('echo "$TSMPI_RANK/$TSMPI_SIZE $A,$B,$G"');
  const first = ['-genv', 'G', 'x=y', '-n', 1, '-x', 'A=1 =2', ...print];
  t.same(await linesOf([...first, ':', '-n', 2, '-env', 'B', '-b', ...print]), [
    '0/3 1 =2,,x=y',
    '1/3 ,-b,x=y',
    '2/3 ,-b,x=y',
  ]);
  const tour = 'test/clusters/programs/tour.ts';
  t.match(await launch(['-n', 1, tour, ':', '-n', 2, tour]), { status: 0, stdout: / sum 6\n$/ });
});

await t.test('-wdir is where a relative program resolves', async (t) => {
  const cwd = realpathSync(t.testdir());
  mkdirSync(`${cwd}/my work`);
  writeFileSync(`${cwd}/my work/where`, '#!/bin/sh\npwd\n', { mode: 0o755 });
  t.same(await linesOf(['-n', 1, '-wdir', 'my work', './where'], { cwd }), [`${cwd}/my work`]);
  t.match(await launch(['-wdir', 'absent', 'true'], { cwd }), { status: 1, stderr: /absent does not exist/ });
});

await t.test('--display-map', async (t) => {
  const { stderr } = await launch(['-n', 3, '--display-map', 'true']);
  t.equal(stderr, `tsmpirun: ${hostname()}: ranks 0-2\n`);
});

await t.test('binding', linuxOnly, async (t) => {
  const print = ['grep', 'Cpus_allowed_list', '/proc/self/status'];
  const all = (await run(print)).stdout;
  t.equal((await launch(['-n', 1, ...print])).stdout, all, 'none by default');
  t.match(await launch(['-n', 1, '--bind-to', 'none', '--report-bindings', ...print]), {
    stdout: all,
    stderr: /rank 0 on .* is not bound/,
  });
  const { stdout, stderr } = await launch(['-n', 2, '-bind-to', 'core', '--report-bindings', ...print]);
  const cores = [...stderr.matchAll(/is bound to core (\d+)/g)].map(([, core]) => core);
  t.same(stdout.match(/(?<=\t)\d+/g)!.sort(), cores.sort());
  if (availableParallelism() > 2) t.equal(new Set(cores).size, 2);
});

await t.test("logs are pino's, on stderr", async (t) => {
  const { stdout, stderr } = await launch(['-n', 2, '--log-level', 'debug', '--transport', 'zmq', 'pi']);
  const messages = sortedLines(stderr).map((line) => JSON.parse(line).msg);
  t.ok(messages.includes('started a rank'));
  t.ok(messages.includes('all messages go over ZeroMQ'));
  t.notMatch(stdout, '{');
});
