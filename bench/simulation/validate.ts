// Predictions beside real runs between two test hosts, whose link has a real delay and a real rate.
import { parseSeconds } from '../../launcher/units.ts';
import { Testbed, whyNoHosts } from '../../test/clusters/testbed/hosts.ts';
import { launch, ROOT, run, start, type Outcome } from '../../test/support/launch.ts';
import { bundled, node } from '../harness/commands.ts';
import { quantity, table } from '../harness/tables.ts';

const ROUNDS = 3;
const KMEANS = '--points 2000000 -k 60 --max-iterations 30 --verify=false --json'.split(' ');

const heat = (): string[] => [bundled('simulation/programs/heat.ts')];
const CASES = [
  { name: 'heat', latency: '5ms', bandwidth: '1Gbit', command: heat },
  { name: 'heat', latency: '2ms', bandwidth: '1Gbit', command: heat },
  { name: 'heat', latency: '500us', bandwidth: '1Gbit', command: heat },
  {
    name: 'kmeans',
    latency: '2ms',
    bandwidth: '1Gbit',
    command: () => [`${ROOT}dist/programs/kmeans/main.js`, ...KMEANS],
  },
  {
    name: 'sort',
    latency: '2ms',
    bandwidth: '100Mbit',
    command: () => [bundled('simulation/programs/sort.ts')],
  },
];

/** Runs `work` on two hosts that reach each other only through the delay line. */
async function overLink<T>(
  latency: string,
  bandwidth: string,
  work: (bed: Testbed) => Promise<T>,
): Promise<T> {
  const bed = await Testbed.up(2);
  const delayLine = [...node('simulation/delay-line.ts'), `${parseSeconds(latency)}`, ...bed.names];
  const line = start(['unshare', '--net', ...delayLine], { timeoutMs: 600_000 });
  try {
    await line.printed(/ready/);
    for (const [i, host] of bed.names.entries()) {
      await run([
        'nsenter',
        '-t',
        `${line.child.pid}`,
        '--net',
        'ip',
        'link',
        'set',
        host,
        'netns',
        `${bed.pidOf(host)}`,
      ]);
      await bed.sh(
        host,
        `ip address flush dev eth0
        ip address add ${bed.address(host)} peer ${bed.address(bed.names[1 - i])} dev ${host}
        tc qdisc add dev ${host} root tbf rate ${bandwidth} burst 32k latency 50ms
        ip link set ${host} addrgenmode none
        ip link set ${host} up`,
      );
    }
    return await work(bed);
  } finally {
    line.child.stdin.end();
    await line.outcome;
    await bed.down();
  }
}

function secondsOf({ status, stdout, stderr }: Outcome): number {
  if (status !== 0) throw new Error(stderr);
  return Number(stdout.trim().split('\n').at(-1));
}

async function medianSeconds(job: () => Promise<Outcome>): Promise<number> {
  const times = [];
  while (times.length < ROUNDS) times.push(secondsOf(await job()));
  return times.sort((a, b) => a - b)[ROUNDS >> 1];
}

/** `words` choose cases, by program or latency. */
export async function validate(words: string[]): Promise<string> {
  const reason = whyNoHosts('tc');
  if (reason) throw new Error(reason);
  const rows = [];
  for (const { name, latency, bandwidth, command } of CASES) {
    if (!words.every((word) => word === name || word === latency)) continue;
    const program = [bundled('simulation/programs/timed.ts'), ...command()];
    const [measured, real] = await overLink(latency, bandwidth, async (bed) => {
      const onHosts = (...args: string[]) => bed.launch(['--host', bed.names.join(','), ...args]);
      const oneWay = secondsOf(await onHosts(bundled('simulation/programs/latency.ts')));
      return [oneWay, await medianSeconds(() => onHosts(...program))];
    });
    const row = [name, `${latency}, ${bandwidth}`, quantity(real), quantity(measured)];
    for (const given of [`${measured}s`, latency]) {
      const model = ['--sim-hosts', 2, '--sim-latency', given, '--sim-bandwidth', bandwidth];
      const predicted = await medianSeconds(() => launch([...model, ...program]));
      row.push(`${quantity(predicted)} (${(100 * (predicted / real - 1)).toFixed(0)}%)`);
    }
    rows.push(row);
  }
  return table(
    ['Program', 'Link', 'Real', 'Measured latency', 'Predicted from it', 'From the delay alone'],
    rows,
  );
}
