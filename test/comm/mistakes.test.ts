import t from 'tap';
import { launch, ROOT, run } from '../support/launch.ts';

const PROGRAM = 'test/comm/programs/mistakes.ts';

const disagreement = (first, second) => [`rank 0 called ${first}`, `rank 1 called ${second}`];
const deadlock = (first, second) => [
  'deadlock',
  new RegExp(`rank 0 .* waits in ${first}`),
  new RegExp(`rank 1 .* ${second}`),
];

/** What the message must say. */
const FAILURES = {
  kind: disagreement("allreduce('sum' of a number)", 'barrier()'),
  'kind, where all only send': disagreement('broadcast(root 0)', 'gather(root 0)'),
  'kind, with the same messages': disagreement('scan(', 'exscan('),
  'root, where all send': disagreement('broadcast(root 0)', 'broadcast(root 1)'),
  'root, where all wait': disagreement('broadcast(root 1)', 'broadcast(root 0)'),
  'root, far behind': [
    'collective 1 of the world',
    ...disagreement('broadcast(root 0)', 'broadcast(root 1)'),
  ],
  operator: disagreement("allreduce('sum'", "allreduce('max'"),
  'operator, a function': disagreement("reduce('max'", 'reduce(a function'),
  type: ['Float32Array(4)', 'Int32Array(4)'],
  'type, of one value': ['a number', 'a bigint'],
  length: ['Float64Array(300000)', 'Float64Array(299999)'],
  'length, and so algorithm': ['Float64Array(300000)', 'Float64Array(0)'],
  'length, in a hot loop': ['collective 5001 of the world', 'Float64Array(3)', 'Float64Array(2)'],
  'kind, small against large': disagreement('allgather(', "allreduce('sum' of a number)"),
  perm: disagreement('permute(perm [0, 1])', 'permute(perm [1, 0])'),
  dims: [/rank 0 .*1, 2.*rank 1 .*2, 1/],
  'shared length': disagreement('sharedArray(Int8Array, 6)', 'sharedArray(Int8Array, 5)'),
  'sorted type': [/rank 0 .*Float32Array.*rank 1 .*Int32Array/],

  'caught argument': [...disagreement("reduce('sum'", 'reduce, which failed'), "'mean'"],
  'caught value, far ahead': [
    ...disagreement('broadcast(root 1)', 'broadcast, which failed'),
    'function refuse',
  ],
  'throwing operator': [/rank 1 .*allreduce.*no way/],
  'throwing compare': [/rank 1 .*sort.*no way/],
  'throwing task': [/map, on item 1: Error: no way/],

  unconsumed: [/rank 0 called broadcast.*rank 1 ended without calling it/],
  'unconsumed, by a rank that exits': [/rank 0 called broadcast.*rank 1 ended without calling it/],
  'unconsumed, with a receive left open': [/rank 0 called broadcast.*rank 1 ended without calling it/],

  'all receive': deadlock('recv\\(tag 3\\) for rank 1', 'recv\\(tag 3\\) for rank 0'),
  'all send': deadlock('send.* for rank 1', 'send.* for rank 0'),
  'wrong tag': deadlock('probe\\(tag 2\\) for any rank', 'probe'),
  'two communicators': deadlock('barrier.* for rank 1', 'barrier.* for rank 0'),
  'after a signal and a timer': deadlock('recv.* for rank 1', 'barrier.* for rank 0'),

  ends: deadlock('recv.* for rank 1', 'has ended'),
  exits: deadlock('barrier.* for rank 1', 'has exited'),
  'exits late': deadlock('barrier.* for rank 1', 'has exited'),
  'waits for nothing': [/rank 0 .*barrier/, /rank 1 .*ended/],
  'receive left open': deadlock('recv.* for rank 1', 'has ended'),
  'no init': [/rank 0 waits in init\(\) for rank 1 .*without calling init/],
  'never received': deadlock('send.* for rank 1', 'has ended'),
  'never received, past the budget': deadlock('send.* for rank 1', 'has ended'),
};

/** The lanes differ in when a message is seen. */
const ALSO_OVER_ZEROMQ = ['root, where all wait', 'length', 'unconsumed', 'all send', 'exits'];

const make = (mistake, flags = ['-n', 2], ...args) =>
  launch([...flags, PROGRAM, mistake, ...args], { timeoutMs: 30_000 });

function assertFailed(t, { status, stdout, stderr }, parts) {
  t.equal(status, 1);
  for (const part of parts) t.match(stderr, part);
  t.equal(stderr.match(/^tsmpi/gm)?.length, 1, 'one message');
  t.notMatch(stdout, 'written');
}

// These only wait, so they run beside the rest.
const slowJobs = ['computes', 'has a timer', 'waits for I/O', 'has a signal'].map((way, index) => ({
  way,
  outcome: make('slow', ['-n', 2], index),
}));

t.jobs = 2;
for (const [mistake, parts] of Object.entries(FAILURES)) {
  void t.test(mistake, async (t) => {
    assertFailed(t, await make(mistake), parts);
    if (ALSO_OVER_ZEROMQ.includes(mistake)) {
      assertFailed(t, await make(mistake, ['-n', 2, '--transport', 'zmq']), parts);
    }
  });
}

void t.test('one rank of many that disagrees is named', async (t) => {
  assertFailed(t, await make('length', ['-n', 5]), [/rank 1 called allreduce\(.*299999/, '300000']);
  assertFailed(t, await make('root, where all wait', ['-n', 3]), [/rank \d called.*but rank \d called/]);
});

// DISAGREEMENTS makes it try more.
for (let seed = 0; seed < Number(process.env.DISAGREEMENTS ?? 8); seed++) {
  void t.test(`a random disagreement, seed ${seed}`, async (t) => {
    const env = { TSMPI_TUNING: JSON.stringify({ ranksPerHost: seed % 4 === 3 ? 2 : 0 }) };
    const outcome = await launch(['-n', 2 + (seed % 3), 'test/comm/programs/disagree.ts', seed], { env });
    assertFailed(t, outcome, [/rank \d called .*, but rank \d (called|made another call)/]);
  });
}

void t.test('a deadlock without a launcher', async (t) => {
  const source = `const world = await (await import('${ROOT}dist/index.js')).init(); await world.recv(0);`;
  const outcome = await run([process.execPath, '--input-type=module', '-e', source]);
  assertFailed(t, outcome, ['deadlock', /rank 0 .* waits in recv/]);
});

void t.test('process.exit(0) loses neither sends nor output', async (t) => {
  for (const transport of ['auto', 'zmq']) {
    const { status, stdout } = await make('exit after small sends', ['-n', 2, '--transport', transport]);
    t.equal(status, 0);
    t.equal(stdout.match(/^got \d+$/gm).join(), Array.from({ length: 100 }, (_, i) => `got ${i}`).join());
    t.ok(stdout.replace(/^got.*|\n/gm, '').length === 1_000_000, 'all that was printed appears');
  }
  const { status, stdout, stderr } = await make('exit during a large send');
  if (status === 0) t.equal(stdout, 'got 50000000\n');
  else t.match(stderr, /rank 0 .*exited while it waited in send.* for rank 1/);
});

void t.test('abort', async (t) => {
  t.match(await make('abort'), { status: 7, stderr: /rank 1 .*the mesh is torn/ });
});

void t.test('a slow rank is never reported', async (t) => {
  for (const { way, outcome } of slowJobs) t.same(await outcome, { status: 0, stdout: '', stderr: '' }, way);
});
