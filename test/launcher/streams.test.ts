// Input, output, tags and output files.
import { readFileSync } from 'node:fs';
import t from 'tap';
import { launch, run, shell, sortedLines, startJob, TSMPIRUN } from '../support/launch.ts';

const FLOOD = 'test/launcher/programs/flood.ts';
const BOTH = ['-n', 2, ...shell('echo out $TSMPI_RANK; echo err $TSMPI_RANK >&2')];
const env = { NODE: process.execPath, TSMPIRUN };

/** Runs a bash script in which `tsmpirun` is the launcher. */
function bash(script, options = {}) {
  return run(['bash', '-c', `tsmpirun() { "$NODE" "$TSMPIRUN" "$@"; }; ${script}`], { env, ...options });
}

await t.test('lines stay whole and in order, and none is lost at exit or to a slow reader', async (t) => {
  for (const [count, width] of [
    [20_000, 30],
    [3, 400_000],
  ]) {
    const { stdout } = await bash(`tsmpirun -n 3 ${FLOOD} ${count} ${width} | { sleep 0.7; cat; }`);
    const next = [0, 0, 0];
    const lines = stdout.split('\n').slice(0, -1);
    const wrong = lines.filter((line) => line !== `${line[0]} ${next[line[0]]++} ${'é'.repeat(width)}`);
    t.same([wrong.length, next], [0, [count, count, count]]);
  }
});

await t.test('bytes pass through unchanged, also by /dev/stdin and /dev/stdout', async (t) => {
  const script = `head -c 3000000 /dev/urandom >in
    tsmpirun -n 1 dd if=in of=/dev/stdout status=none | cmp - in &&
    cat in | tsmpirun -n 1 --stdin all cat /dev/stdin | cmp - in`;
  t.same(await bash(script, { cwd: t.testdir() }), { status: 0, stdout: '', stderr: '' });
});

await t.test('a prompt appears, and its answer reaches rank 0', async (t) => {
  const job = startJob(['-n', 1, ...shell('printf "name? "; read name; echo "hello $name"')]);
  await job.printed(/name\? $/);
  job.child.stdin.write('you\n');
  t.same(await job.outcome, { status: 0, stdout: 'name? hello you\n', stderr: '' });
});

await t.test('closed output ends the job silently with 141', async (t) => {
  const outcome = await bash('tsmpirun -n 2 yes | head -1; exit ${PIPESTATUS[0]}');
  t.same(outcome, { status: 141, stdout: 'y\n', stderr: '' });
});

await t.test('a full disk fails the job', { skip: process.platform !== 'linux' }, async (t) => {
  t.match(await bash('tsmpirun -n 2 echo x >/dev/full'), {
    status: 1,
    stderr: /cannot write the output.*ENOSPC/,
  });
});

await t.test('who reads the input', async (t) => {
  const readers = { '': 'x,,', '--stdin 2': ',,x', '--stdin all': 'x,x,x', '--stdin none': ',,' };
  for (const [option, expected] of Object.entries(readers)) {
    const args = [...option.split(' ').filter(Boolean), '-n', 3, ...shell('echo $TSMPI_RANK$(cat)')];
    const lines = sortedLines((await launch(args, { input: 'x' })).stdout);
    t.equal(lines.map((line) => line.slice(1)).join(), expected, option);
  }
  t.equal((await bash('yes | tsmpirun -n 2 --stdin all true')).status, 0, 'endless input that nobody reads');
  t.equal((await bash('seq 2 | while read i; do tsmpirun -n 1 echo $i; done')).stdout, '1\n2\n');
  t.equal((await bash('tsmpirun -n 1 cat <&-')).status, 0, 'closed input');
});

const noTerminal =
  (await run(['script', '--version'])).status !== 0 && "util-linux's script is not installed";

await t.test('on a terminal', { skip: noTerminal }, async (t) => {
  const onTerminal = (line) => ['script', '-qec', `bash -mc '${line}'`, '/dev/null'];
  const typed = await run(onTerminal('"$NODE" "$TSMPIRUN" -n 2 sed "s/^/got /;q"'), { env, input: 'keys\n' });
  t.match(typed, { status: 0, stdout: 'got keys' });
  const background = '"$NODE" "$TSMPIRUN" -n 2 sleep 0.5 & wait $!; echo status $?';
  t.match((await run(onTerminal(background), { env, input: 'keys\n' })).stdout, 'status 0');
});

await t.test('tags', async (t) => {
  const tagged = async (...flags) => {
    const { stdout, stderr } = await launch([...flags, ...BOTH]);
    return [sortedLines(stdout)[1], sortedLines(stderr)[0]];
  };
  t.same(await tagged('--tag-output'), ['[1,1]<stdout>:out 1', '[1,0]<stderr>:err 0']);
  t.same(await tagged('-l'), ['[1] out 1', '[0] err 0']);
  t.match(
    (await tagged('--timestamp-output'))[0],
    /^\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}<stdout>:out \d$/,
  );
  const { stdout } = await launch(['-l', '-n', 2, 'printf', 'é\\n\\nend']);
  t.same(sortedLines(stdout), ['[0] ', '[0] end', '[0] é', '[1] ', '[1] end', '[1] é']);
});

await t.test('output files', async (t) => {
  const cwd = t.testdir({ taken: '' });
  const read = (name) => readFileSync(`${cwd}/${name}`, 'utf8');
  const copied = await launch(['--output-filename', 'logs', ...BOTH], { cwd });
  t.same(sortedLines(copied.stdout), ['out 0', 'out 1']);
  t.same([read('logs/1/rank.0/stdout'), read('logs/1/rank.1/stderr')], ['out 0\n', 'err 1\n']);

  const diverted = await launch(['-outfile-pattern', 'out.%r', '-errfile-pattern', 'err', ...BOTH], { cwd });
  t.same(diverted, { status: 0, stdout: '', stderr: '' });
  t.same([read('out.1'), sortedLines(read('err'))], ['out 1\n', ['err 0', 'err 1']]);

  const refused = await launch(['--output-filename', 'taken', ...BOTH], { cwd });
  t.match(refused, { status: 1, stdout: /^$/, stderr: /^tsmpirun: cannot write the output: .*taken.*\n$/ });
});
