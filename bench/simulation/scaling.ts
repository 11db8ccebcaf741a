// The predicted run time of k-means on 1 to 16 virtual hosts, as a table and as the plot in the docs.
import { writeFileSync } from 'node:fs';
import { parseSeconds } from '../../launcher/units.ts';
import { launch, ROOT } from '../../test/support/launch.ts';
import { plot } from '../harness/plot.ts';
import { quantity, table } from '../harness/tables.ts';

const HOSTS = [1, 2, 4, 8, 16];
const RANKS_PER_HOST = 4;
const NETWORK = '--sim-latency 200us --sim-bandwidth 1Gbit';
const KMEANS = 'kmeans --points 8000000 -k 60 --max-iterations 30 --verify=false';

export async function scaling(): Promise<string> {
  const runs = [];
  for (const hosts of HOSTS) {
    const ranks = hosts * RANKS_PER_HOST;
    const command = `-n ${ranks} --sim-hosts ${hosts} ${NETWORK} ${KMEANS}`;
    const { status, stderr } = await launch(command.split(' '), { timeoutMs: 1_200_000 });
    if (status !== 0) throw new Error(stderr);
    const times = /predicted run time (.+?): (.+?) computing, (.+?) waiting/.exec(stderr)!;
    const [total, computing, waiting] = times.slice(1).map((text) => parseSeconds(text)!);
    runs.push({ hosts, ranks, total, computing, waiting });
  }
  const [first] = runs;
  const lines = [
    runs.map(({ ranks, total }): [number, number] => [ranks, total]),
    runs.map(({ ranks, computing }): [number, number] => [ranks, computing]),
    runs.map(({ ranks }): [number, number] => [ranks, (first.total * first.ranks) / ranks]),
  ];
  const chart = plot({
    title: 'Predicted run time of k-means against the number of ranks',
    legend: ['run time', 'of which computing', 'perfect scaling'],
    panels: [{ title: NETWORK, lines }],
    columns: 1,
    width: 620,
    height: 320,
    xTicks: runs.map(({ ranks }) => [ranks, `${ranks}`]),
    yLabel: quantity,
  });
  writeFileSync(`${ROOT}docs/simulated-scaling.svg`, chart);
  return table(
    ['Hosts', 'Ranks', 'Run time', 'Computing', 'Waiting'],
    runs.map(({ hosts, ranks, total, computing, waiting }) => [
      `${hosts}`,
      `${ranks}`,
      ...[total, computing, waiting].map((seconds) => quantity(seconds)),
    ]),
  );
}
