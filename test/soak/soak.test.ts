// Eight jobs at once, in cramped conditions, whose ranks are paused and killed at random moments.
// SOAK_SEED, SOAK_ROUNDS and SOAK_SECONDS make it another or a longer one.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { EVERY_ALGORITHM, temporaryFolder } from '../comm/support.ts';
import { run, start, TSMPIRUN } from '../support/launch.ts';
import { seeded } from '../support/random.ts';

const { SOAK_SEED = 1, SOAK_ROUNDS = 1, SOAK_SECONDS = 6 } = process.env;

const SETUPS = [
  { ranks: 2 },
  { ranks: 4, tuning: EVERY_ALGORITHM },
  { ranks: 3, transport: 'zmq' },
  { ranks: 4, tuning: { ranksPerHost: 2, budgetBytes: 150_000 } },
  { ranks: 2, killed: 'at work' },
  { ranks: 3, killed: 'at work', tuning: { copyProcesses: false } },
  { ranks: 2, killed: 'at work', transport: 'zmq' },
  { ranks: 3, killed: 'at the start' },
];

/** Runs a command with a /dev/shm of its own, and lists what it leaves there. */
const SMALL_SHM = [
  'unshare',
  '--mount',
  'sh',
  '-c',
  'mount -t tmpfs -o size=1m tmpfs /dev/shm || exit; "$@"; status=$?; ls -A /dev/shm | sed "s/^/left /"; exit $status',
  'sh',
];
const canMount = (await run([...SMALL_SHM, 'true'])).status === 0;
if (!canMount) void t.test('with a 1 MiB /dev/shm', { skip: 'needs root, for a mount namespace' });

function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** Mostly brief, and now and then for longer than a rank waits before it suspects a deadlock. */
async function pauseAtRandom(random, pids, seconds) {
  const end = Date.now() + seconds * 1000;
  while (Date.now() < end && pids.every(isRunning)) {
    const pid = random.pick(pids);
    process.kill(pid, 'SIGSTOP');
    await sleep(random.pick([2, 10, 10, 10, 40, 40, 700]) * random.next());
    if (isRunning(pid)) process.kill(pid, 'SIGCONT');
    await sleep(random.below(60));
  }
}

async function soak(t, seed, { ranks, transport = 'auto', tuning = {}, killed }) {
  const random = seeded(seed);
  const folder = temporaryFolder(t);
  const TMPDIR = `${folder}/`.padEnd(150, 'x');
  mkdirSync(TMPDIR);
  const limit = Number(SOAK_SECONDS) + 150;
  const flags = ['-n', ranks, '--transport', transport, '--timeout', limit];
  const command = [
    process.execPath,
    TSMPIRUN,
    ...flags,
    'test/soak/programs/churn.ts',
    seed,
    `${folder}/stop`,
  ];
  const job = start([...(canMount ? SMALL_SHM : []), ...command.map(String)], {
    env: { TMPDIR, TSMPI_TUNING: JSON.stringify(tuning) },
    timeoutMs: (limit + 20) * 1000,
  });
  const pids = [];
  const started = await job.printed(/^rank \d+ is \d+\n/, ranks);
  for (const [, rank, pid] of started.matchAll(/^rank (\d+) is (\d+)/gm)) pids[rank] = Number(pid);

  if (killed === 'at the start') await sleep(random.below(50));
  else {
    await pauseAtRandom(random, pids, 0.2);
    await job.printed(/^joined/, ranks);
    await pauseAtRandom(random, pids, Number(SOAK_SECONDS) * (killed ? random.next() : 1));
  }
  const victim = random.below(ranks);
  if (!killed) writeFileSync(`${folder}/stop`, '');
  else if (isRunning(pids[victim])) process.kill(pids[victim], 'SIGKILL');

  const { status, stdout, stderr } = await job.outcome;
  if (killed) {
    t.equal(status, 137);
    t.match(stderr, new RegExp(`^tsmpirun: rank ${victim} .*SIGKILL.*\n$`), 'one message, naming the rank');
  } else {
    t.same({ status, stderr, done: stdout.match(/^done/gm)?.length }, { status: 0, stderr: '', done: ranks });
  }
  const socketFolders = [...stdout.matchAll(/^socket (.*)/gm)].map(([, path]) => dirname(path));
  const leftovers = [
    ...pids.filter(isRunning),
    ...socketFolders.filter(existsSync),
    ...readdirSync(TMPDIR),
    ...(stdout.match(/^left .*/gm) ?? []),
  ];
  t.same(leftovers, [], 'nothing is left');
}

t.jobs = SETUPS.length;
t.setTimeout(0);
for (let round = 0; round < Number(SOAK_ROUNDS); round++) {
  for (const [index, setup] of SETUPS.entries()) {
    const seed = (Number(SOAK_SEED) + round) * SETUPS.length + index;
    void t.test(`job ${index}, seed ${seed}`, { timeout: 0 }, (t) => soak(t, seed, setup));
  }
}
