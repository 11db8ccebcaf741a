// The simulated operations beside their closed forms, over a range of networks.
import { ratiosToForms } from '../../test/simulation/closed-forms.ts';
import { table } from '../harness/tables.ts';

const TRIES = 6;
const NETWORKS = [
  ['5us', '100Gbit'],
  ['20us', '25Gbit'],
  ['50us', '10Gbit'],
  ['200us', '1Gbit'],
  ['1ms', '10Gbit'],
  ['20ms', '100Mbit'],
];

export async function forms(): Promise<string> {
  const rows = [];
  for (const [latency, bandwidth] of NETWORKS) {
    const errors = (await ratiosToForms(latency, bandwidth, TRIES))
      .map(([name, ratio]) => ({ name, percent: 100 * Math.abs(ratio - 1) }))
      .sort((a, b) => a.percent - b.percent);
    const [median, worst] = [errors[errors.length >> 1], errors.at(-1)!];
    rows.push([
      latency,
      bandwidth,
      `${median.percent.toFixed(1)}%`,
      `${worst.percent.toFixed(1)}%`,
      worst.name,
    ]);
  }
  return table(['Latency', 'Bandwidth', 'Median error', 'Worst error', 'Worst case'], rows);
}
