import { readFileSync, statSync } from 'node:fs';
import t from 'tap';
import { launch } from '../support/launch.ts';

const SCENES = 'test/trace/programs/scenes.ts';

async function traced(t, ...args) {
  const file = `${t.testdir()}/trace.json`;
  const outcome = await launch(['--trace', file, ...args]);
  const { traceEvents: events, otherData } = JSON.parse(readFileSync(file, 'utf8'));
  const slices = events.filter(({ ph }) => ph === 'X');
  const named = (name, rank) => slices.filter((slice) => slice.name === name && slice.pid === rank);
  return { ...outcome, file, events, otherData, slices, named };
}

function nests(slices) {
  const isAstride = (a, b) => a.ts < b.ts && b.ts < a.ts + a.dur - 0.01 && a.ts + a.dur < b.ts + b.dur - 0.01;
  return !slices.some((a) => slices.some((b) => a.tid === b.tid && isAstride(a, b)));
}

for (const options of [[], ['--transport', 'zmq'], ['--sim-latency', '2ms']]) {
  await t.test(`calls and arrows on one clock, with [${options.join(' ')}]`, async (t) => {
    const { status, events, slices, named } = await traced(
      t,
      '-n',
      3,
      ...options,
      'test/trace/programs/uneven.ts',
    );
    t.equal(status, 0);
    t.match(
      events.filter(({ name }) => name === 'process_name').map(({ args }) => args.name),
      [/^rank 0 on /, /^rank 1 on /, /^rank 2 on /],
    );
    t.ok(nests(slices));
    const ends = [0, 1, 2].map((rank) => named('allreduce', rank).at(-1));
    t.ok(
      ends.every((a) => ends.every((b) => a.ts <= b.ts + b.dur)),
      'no rank leaves before all have entered',
    );
    t.match(named('sendrecv', 0).at(-1).args.detail, /tag 4/);

    const starts = new Map(events.filter(({ ph }) => ph === 's').map((event) => [event.id, event]));
    const flights = events.filter(({ ph }) => ph === 'f').map(({ id, ts }) => ts - starts.get(id).ts);
    t.equal(flights.length, starts.size);
    t.ok(Math.min(...flights) >= (options.includes('2ms') ? 1999.9 : 0));
    t.equal(named('to 1', 0).filter(({ args }) => args.bytes === 100_000).length, 5);
  });
}

await t.test('overlapping calls and the tasks of a farm', async (t) => {
  const { slices, named } = await traced(t, '-n', 2, SCENES, 'overlapping');
  t.ok(nests(slices));
  t.equal(named('recv', 0).length, 4, 'a start and a wait for each');
  t.same(
    slices
      .filter(({ name }) => name === 'task')
      .map(({ args }) => args.detail)
      .sort((a, b) => a.localeCompare(b)),
    ['(item 0)', '(item 1)', '(item 2)'],
  );
});

await t.test('kernels follow one another', async (t) => {
  const { slices } = await traced(t, '-n', 1, SCENES, 'kernels');
  const kernels = slices.filter(({ name }) => name.startsWith('kernel'));
  t.match(kernels, [
    { name: 'kernel fill', args: { detail: '(parallelFor over 1000)' } },
    { name: 'kernel fill', args: { detail: '(parallelFor over 500)' } },
    { name: /^kernel \(item, ?values/, args: { detail: '(reduce over 1000)' } },
  ]);
  t.ok(kernels[0].ts + kernels[0].dur <= kernels[1].ts + 0.01);
});

await t.test('a long run leaves a trace of bounded size', async (t) => {
  const { status, file, slices } = await traced(t, '-n', 2, SCENES, 'many');
  t.equal(status, 0);
  t.ok(statSync(file).size < 50e6);
  t.ok(slices.some(({ cat }) => cat === 'summary'));
});

for (const [failure, status, cause] of [
  ['throw', 1, /broken/],
  ['kill', 137, /SIGKILL/],
  ['deadlock', 1, /deadlock/],
]) {
  await t.test(`a job that ends by ${String(failure)} leaves its trace`, async (t) => {
    const { named, otherData, ...outcome } = await traced(t, '-n', 2, SCENES, 'failing', failure);
    t.equal(outcome.status, status);
    t.match(otherData.Failed, cause);
    t.ok(named('barrier', 1).length > 0);
    t.match(named('recv', 0).at(-1).args.detail, '(tag 7) (never returned)');
  });
}

await t.test('a simulated fault leaves a trace that ends at its time', async (t) => {
  const model = ['-n', 2, '--sim-latency', '1s', '--sim-fault', 'kill:1@2.6s'];
  const { status, named } = await traced(t, ...model, 'test/simulation/programs/scenes.ts', 'steps');
  const { ts, dur, args } = named('barrier', 0).at(-1);
  t.match([status, Math.round(ts + dur), args.detail], [137, 2_600_000, /never returned/]);
});

await t.test('a program that never joins leaves empty tracks', async (t) => {
  t.match(await traced(t, '-n', 2, 'true'), { status: 0, slices: { length: 2 } });
});

await t.test('a file that cannot be written is refused before the job starts', async (t) => {
  t.match(await launch(['--trace', 'trace.txt', 'echo', 'ran']), {
    status: 2,
    stdout: /^$/,
    stderr: /\.json or \.html/,
  });
  t.match(await launch(['--trace', 'no/such/t.json', 'echo', 'ran']), {
    status: 2,
    stdout: /^$/,
    stderr: /ENOENT/,
  });
});
