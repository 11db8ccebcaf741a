// Virtual times are held to the model. Only processor time is measured, and its bounds are wide.
import t from 'tap';
import { parseSeconds } from '../../launcher/units.ts';
import { launch, run, TSMPIRUN } from '../support/launch.ts';
import { ratiosToForms } from './closed-forms.ts';

const SCENES = 'test/simulation/programs/scenes.ts';
const scene = (name, options) => launch([...options.split(' '), SCENES, name]);

async function resultOf(name, options) {
  const { status, stdout, stderr } = await scene(name, options);
  if (status !== 0) throw new Error(`status ${status}: ${stderr}`);
  return JSON.parse(stdout);
}

function between(t, value, least, most, name = 'seconds') {
  t.ok(value >= least && value <= most, `${name}: ${value} is from ${least} to ${most}`);
}

function prediction(stderr) {
  const times = /predicted run time (.+?): (.+?) computing, (.+?) waiting/.exec(stderr);
  return times.slice(1).map(parseSeconds);
}

await t.test('ping-pong and the collectives match their closed forms', async (t) => {
  for (const [latency, bandwidth] of [
    ['20ms', '10Gbit'],
    ['50ms', '10Mbit'],
  ]) {
    for (const [name, ratio] of await ratiosToForms(latency, bandwidth, 2)) {
      between(t, ratio, 0.95, 1.05, `${name} at ${latency} and ${bandwidth}`);
    }
  }
});

await t.test('ranks see their virtual hosts', async (t) => {
  const [inBlocks, dealt] = await Promise.all(
    ['-n 3', '-n 3 --map-by node'].map((ranks) => resultOf('hosts', `${ranks} --sim-hosts 2`)),
  );
  t.same(inBlocks, [
    ['host0', 0, 2, 0],
    ['host0', 1, 2, 1],
    ['host1', 0, 1, 0],
  ]);
  t.same(dealt, [
    ['host0', 0, 2, 0],
    ['host1', 0, 1, 0],
    ['host0', 1, 2, 1],
  ]);
});

await t.test('six ranks on one core compute as if each had its own', async (t) => {
  const core = (await run(['sh', '-c', "taskset -pc $$ | grep -o '[0-9]*$'"])).stdout.trim();
  const { stdout, stderr } = await run([
    'taskset',
    '-c',
    core,
    process.execPath,
    TSMPIRUN,
    '--sim-hosts',
    '6',
    SCENES,
    'compute',
  ]);
  for (const seconds of JSON.parse(stdout)) between(t, seconds, 0.07, 0.12);
  between(t, prediction(stderr)[1], 0.07, 0.13, 'computing');
});

await t.test('the prediction is split into computing and waiting', async (t) => {
  const { stdout, stderr } = await scene('steps', '-n 2 --sim-latency 1s --sim-fault slow:1x5');
  const [total, computing, waiting] = prediction(stderr);
  t.equal(stdout, 'step 0\nstep 1\nstep 2\nstep 3\n');
  between(t, total, 4.5, 5.2);
  between(t, computing, 0.45, 0.75, 'computing');
  between(t, computing + waiting, total - 0.02, total + 0.02, 'their sum');
});

await t.test('timers take their nominal time, and computing hides latency', async (t) => {
  for (const seconds of await resultOf('sleep', '-n 2 --sim-hosts 2')) between(t, seconds, 0.199, 0.25);
  for (const seconds of await resultOf('overlap', '-n 2 --sim-latency 1s')) between(t, seconds, 0.97, 1.05);
});

await t.test('a task farm deals by virtual time', async (t) => {
  const workers = await resultOf('farm', '-n 3 --sim-fault slow:2x5');
  between(t, workers.filter((rank) => rank === 2).length, 4, 8, "the slow rank's tasks");
});

await t.test('polling, sorting, shared arrays and an early exit work', async (t) => {
  const [message, time] = await resultOf('poll', '-n 2 --sim-latency 50ms');
  t.equal(message, 'late');
  t.ok(time >= 0.05);
  t.same(await resultOf('everything', '-n 3 --sim-hosts 2 --sim-seed 3'), [3, 1, 50_000, '012']);
  t.equal(await resultOf('exit', '-n 2 --sim-hosts 2'), 'last words');
  t.same(await resultOf('hosts', '--sim-hosts 1'), [['host0', 0, 1, 0]]);
});

await t.test('a seed picks an order for wildcard receives', async (t) => {
  const orders = [];
  for (const seed of [1, 1, 2]) orders.push(await resultOf('race', `-n 4 --sim-seed ${seed}`));
  t.same(orders[0], orders[1]);
  t.notSame(orders[0], orders[2]);
  for (const source of [1, 2, 3]) {
    t.same(
      orders[2].filter(([rank]) => rank === source).map(([, serial]) => serial),
      [0, 1, 2],
    );
  }
});

await t.test('faults strike at their virtual time', async (t) => {
  const killed = await scene('steps', '-n 2 --sim-latency 1s --sim-fault kill:1@2.6s');
  t.match(killed, {
    status: 137,
    stderr: /rank 1 on host1 was killed by SIGKILL\n.*kill:1@2.6s\) stopped at 2.6 s/,
  });
  t.equal(killed.stdout, 'step 0\nstep 1\n');
  const cut = await scene('steps', '-n 2 --sim-latency 1s --sim-fault cut:0-1@1.6s');
  t.match(cut, { status: 1, stderr: /the link between host\d and host\d was cut at 1.6 s/ });
  t.equal(cut.stdout, 'step 0\n');
  t.match(await scene('endless', '-n 2 --sim-fault kill:1@100ms'), {
    status: 137,
    stderr: /stopped at 100 ms/,
  });
  t.match(await scene('largeSum', '-n 2 --sim-fault kill:1@60s'), { status: 0 }, 'or never, after the end');
});

await t.test('a deadlock is reported', async (t) => {
  t.match(await scene('deadlock', '-n 2 --sim-hosts 2'), {
    status: 1,
    stderr: /deadlock[^]*rank 1 on host1/,
  });
});

await t.test('bad options are refused', async (t) => {
  const messages = {
    '--sim-latency 50': /--sim-latency needs a time with its unit/,
    '--sim-bandwidth 0Gbit': /--sim-bandwidth needs a rate/,
    '--sim-seed x': /--sim-seed needs a whole number/,
    '--sim-fault melt:1': /--sim-fault needs kill:RANK@TIME/,
    '--sim-fault kill:2@1s': /the job has 2 ranks/,
    '--sim-fault cut:0-5@1s': /no rank is on host5/,
    '--sim-hosts 2 --host a,b': /give --sim-hosts instead/,
  };
  for (const [options, stderr] of Object.entries(messages)) {
    t.match(await scene('hosts', `-n 2 ${options}`), { status: 2, stderr }, options);
  }
});
