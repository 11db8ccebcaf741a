// Signals to the launcher, and what is left after them.
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import t from 'tap';
import { run, shell, sortedLines, startJob } from '../support/launch.ts';
import { eventually, pidsIn, stateOf } from '../support/processes.ts';

async function lingering(t, ...args) {
  // The launcher passes over a folder whose path is too long for sockets.
  const TMPDIR = mkdtempSync('/tmp/tsmpi-test-');
  t.teardown(() => rmSync(TMPDIR, { recursive: true }));
  const job = startJob(['-n', 2, 'test/launcher/programs/linger.ts', ...args], { env: { TMPDIR } });
  const pids = pidsIn(await job.printed(/ready/, 2));
  const leftovers = () => [...pids.filter(stateOf), ...readdirSync(TMPDIR)];
  return { ...job, pids, leftovers, TMPDIR };
}

await t.test('SIGTERM is forwarded, and SIGKILL follows after 2 s', async (t) => {
  const { child, outcome, leftovers } = await lingering(t);
  const start = performance.now();
  child.kill('SIGTERM');
  const { status, stdout, stderr } = await outcome;
  t.ok(performance.now() - start > 1900);
  t.same([status, stderr], [143, 'tsmpirun: the job was ended by SIGTERM\n']);
  t.same(sortedLines(stdout).slice(0, 2), ['0 got SIGTERM', '1 got SIGTERM']);
  t.same(leftovers(), []);
});

await t.test('a second SIGINT kills', async (t) => {
  const { child, outcome, printed, leftovers } = await lingering(t);
  child.kill('SIGINT');
  await printed(/got SIGINT/, 2);
  child.kill('SIGINT');
  t.equal((await outcome).status, 130);
  t.same(leftovers(), []);
});

await t.test('the status is the signal’s, whatever the ranks return', async (t) => {
  const job = startJob(['-n', 2, ...shell('trap "exit 0" INT; echo ready; sleep 600 & wait')]);
  await job.printed(/ready/, 2);
  job.child.kill('SIGINT');
  t.equal((await job.outcome).status, 130);
});

await t.test('SIGUSR1 and SIGUSR2 reach the ranks and open no inspector', async (t) => {
  const { child, outcome, printed, pids } = await lingering(t);
  child.kill('SIGUSR1');
  child.kill('SIGUSR2');
  await printed(/got SIGUSR[12]/, 4);
  t.equal(pids.filter(stateOf).length, 4, 'ranks and their children live on');
  child.kill('SIGHUP');
  t.same(await outcome.then(({ stderr }) => stderr), 'tsmpirun: the job was ended by SIGHUP\n');
});

await t.test('nor in a rank that has no handler', async (t) => {
  const program =
    'console.log("ready"); process.on("SIGUSR2", () => setTimeout(process.exit, 1500)); setInterval(() => {}, 99)';
  const job = startJob(['-n', 1, process.execPath, '-e', program]);
  await job.printed(/ready/);
  job.child.kill('SIGUSR1');
  job.child.kill('SIGUSR2');
  t.same(await job.outcome, { status: 0, stdout: 'ready\n', stderr: '' });
});

await t.test('SIGTSTP pauses the ranks until SIGCONT', async (t) => {
  const { child, outcome, pids } = await lingering(t);
  child.kill('SIGTSTP');
  t.ok(await eventually(() => [child.pid!, ...pids].every((pid) => stateOf(pid) === 'T')));
  child.kill('SIGCONT');
  t.ok(await eventually(() => pids.every((pid) => stateOf(pid) !== 'T')));
  child.kill('SIGHUP');
  t.equal((await outcome).status, 129);
});

await t.test('after SIGKILL, spinning ranks and their children die and no file is left', async (t) => {
  const { child, leftovers } = await lingering(t, 'spin');
  t.equal(leftovers().length, 5);
  child.kill('SIGKILL');
  await eventually(() => !leftovers().length);
  t.same(leftovers(), []);
});

const noSs = (await run(['ss', '-V'])).status !== 0 && 'ss is not installed';

await t.test('a job on one host has no network socket, and a private folder', { skip: noSs }, async (t) => {
  const { child, outcome, pids, TMPDIR } = await lingering(t);
  const owners = async (kinds) => {
    const { stdout } = await run(['ss', kinds, '-anp']);
    return [child.pid, ...pids].filter((pid) => stdout.includes(`pid=${pid},`));
  };
  t.same(await owners('-tu'), []);
  t.ok((await owners('-x')).includes(child.pid), 'ss sees their sockets');
  t.equal(statSync(`${TMPDIR}/${readdirSync(TMPDIR)[0]}`).mode & 0o777, 0o700);
  child.kill('SIGHUP');
  await outcome;
});
