// A long run of random kernels: `npx tsx test/kernels/fuzz/main.ts FIRST_SEED COUNT`. TSMPI_DEVICE picks the device.
import { createQueue } from '../../../index.ts';
import { trial } from './trial.ts';

const [first = 0, count = 1000] = process.argv.slice(2).map(Number);
const queue = await createQueue();
const tally = { agreed: 0, 'both failed': 0 };
const reports = [];
for (let seed = first; seed < first + count; seed++) {
  const verdict = await trial(queue, seed);
  if (verdict in tally) tally[verdict]++;
  else reports.push(verdict);
}
reports.sort((a, b) => a.length - b.length);
console.log(
  [...reports.slice(0, 3), ...reports.slice(3).map((report) => report.split('\n')[0])].join('\n\n'),
);
console.log({ ...tally, differed: reports.length });
process.exitCode = reports.length > 0 ? 1 : 0;
