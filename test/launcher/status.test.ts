// A job's exit status and its one message, for each way to go wrong.
import { readdirSync, writeFileSync } from 'node:fs';
import t from 'tap';
import { launch, run, shell, startJob, TSMPIRUN } from '../support/launch.ts';
import { pidsIn, stateOf } from '../support/processes.ts';

const FAIL = 'test/launcher/programs/fail.ts';

const ENDINGS = {
  'exit-3': [3, /^tsmpirun: rank 2 on \S+ exited with status 3\n$/],
  'exit-code': [4, /^tsmpirun: rank 2 on \S+ exited with status 4\n$/],
  throw: [1, /^tsmpirun: rank 2 on \S+: uncaught RangeError: boom\n +at .*fail\.ts:19:/],
  reject: [1, /^tsmpirun: rank 2 on \S+: uncaught RangeError: boom\n +at .*fail\.ts:20:/],
  segfault: [139, /^tsmpirun: rank 2 on \S+ was killed by SIGSEGV\n$/],
  kill: [137, /^tsmpirun: rank 2 on \S+ was killed by SIGKILL\n$/],
  abort: [7, /^tsmpirun: rank 2 on \S+: .*no good\n$/],
  'exit-0': [1, /rank 0 on \S+ waits in recv\(tag 5\) for rank 2\n.*\n +rank 2 on \S+ has exited\n$/],
  deadlock: [1, /deadlock[^]*rank 2 on \S+ waits in recv.* for rank 0\n$/],
} as const;

for (const [how, [status, stderr]] of Object.entries(ENDINGS)) {
  await t.test(`a rank's ${how}, while the others wait and ignore SIGTERM`, async (t) => {
    const outcome = await launch(['-n', 3, FAIL, how]);
    t.match(outcome, { status, stdout: /^last words\n$/, stderr });
    t.equal(outcome.stderr.match(/^\S/gm)!.length, 1, 'one message');
  });
}

await t.test('a rank that exits without init()', async (t) => {
  t.match(await launch(['-n', 3, FAIL, 'no-init']), {
    status: 1,
    stderr: /in init\(\) for rank 2 on \S+, which exited without calling init\(\)\n$/,
  });
});

await t.test('an error that every rank throws is shown once', async (t) => {
  const cwd = t.testdir({ 'all.js': 'throw new Error("everywhere")' });
  const { status, stderr } = await launch(['-n', 4, 'all.js'], { cwd });
  t.equal(status, 1);
  t.equal(stderr.match(/everywhere/g)!.length, 1);
});

await t.test('a failure leaves no process and no file', async (t) => {
  const TMPDIR = t.testdir();
  const script =
    'trap "" TERM; sleep 600 & echo pid $$ pid $!; [ $TSMPI_RANK != 0 ] || { read go; exit 3; }; wait';
  const job = startJob(['-n', 3, ...shell(script)], { env: { TMPDIR } });
  const pids = pidsIn(await job.printed(/pid/, 6));
  job.child.stdin.end();
  t.equal((await job.outcome).status, 3);
  t.same(pids.filter(stateOf), []);
  t.same(readdirSync(TMPDIR), []);
});

await t.test("a rank's child does not hold up a job that succeeded", async (t) => {
  const { status, stdout } = await launch(['-n', 2, ...shell('sleep 600 & echo pid $!')]);
  t.equal(status, 0);
  t.same(pidsIn(stdout).map(stateOf), ['', '']);
});

await t.test('a program that cannot start', async (t) => {
  const cwd = t.testdir({ plain: 'text', folder: {} });
  writeFileSync(`${cwd}/orphan`, '#!/absent/interpreter\n', { mode: 0o755 });
  const statuses = { absent: 127, 'absent.ts': 127, './orphan': 127, './plain': 126, './folder': 126 };
  for (const [name, status] of Object.entries(statuses)) {
    const stderr = new RegExp(`^tsmpirun: .*${name}.*\n$`);
    t.match(await launch(['-n', 3, name], { cwd }), { status, stdout: /^$/, stderr }, name);
  }
  const outcome = await launch(['-n', 1, 'echo', 'ran', ':', '-n', 1, 'absent'], { cwd });
  t.match(outcome, { status: 127, stdout: /^$/ }, 'nothing starts if one program is missing');
});

await t.test('too few descriptors are refused', { skip: process.platform !== 'linux' }, async (t) => {
  const limited = [...shell('ulimit -n 100; exec "$@"'), 'sh', process.execPath, TSMPIRUN];
  t.match(await run([...limited, '-n', '25', 'pi']), {
    status: 1,
    stderr: /^tsmpirun: .*ulimit -n. is 100\n$/,
  });
  t.match(await run([...limited, '-n', '7', '--stdin', 'all', 'pi']), { status: 0, stderr: /^$/ });
});

await t.test('a timeout says what each rank was doing', async (t) => {
  t.match(await launch(['-n', 2, 'sleep', 600], { env: { MPIEXEC_TIMEOUT: '0.2' } }), {
    status: 110,
    stderr: /timed out after 0.2 s\n +rank 0 on \S+ is computing/,
  });
  // On a loaded machine, the ranks may need longer to reach their calls.
  let outcome;
  for (let seconds = 1.5; !outcome?.stderr.includes('recv') && seconds < 30; seconds *= 4) {
    outcome = await launch(['-n', 2, '--timeout', seconds, FAIL, 'spin']);
  }
  t.match(outcome, {
    status: 110,
    stderr: /rank 0 on \S+ waits in recv\(tag 5\) for rank 1\n +rank 1 on \S+ is computing/,
  });
  t.equal((await launch(['-n', 1, '--timeout', 600, 'true'])).status, 0);
});
