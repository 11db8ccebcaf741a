// npm run bench:docs -- RESULTS.json...: rewrites the table and the plots of docs/performance.md.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { latencyPlot } from './communication/plot.ts';
import { ROOT } from './harness/peers.ts';
import { judge, merge, readResults } from './harness/results.ts';
import { table, TARGET_COLUMNS, targetRow } from './harness/tables.ts';
import { SUITES } from './suites.ts';

const files = process.argv.slice(2);
if (!files.length) {
  console.error('Name one or more files that `npm run bench -- --save FILE` wrote.');
  process.exit(2);
}
const { machines, results } = merge(files.map(readResults));
const names = Object.keys(machines);

const rows = judge(Object.values(SUITES).flat(), results).map((verdict) => [
  ...targetRow(verdict),
  [...new Set(verdict.results.map(({ machine }) => names.indexOf(machine) + 1))].join(', '),
  `\`npm run bench -- ${verdict.target.id}\``,
]);
const hardware = names.map((name, i) => {
  const versions = Object.entries(machines[name]).map((entry) => entry.join(' '));
  return `${i + 1}. ${name}. ${versions.join(', ')}.`;
});
const text = `${table([...TARGET_COLUMNS, 'Machine', 'Command'], rows)}\n\nMachines:\n\n${hardware.join('\n')}`;

const page = join(ROOT, 'docs/performance.md');
const generated = /(?<=<!-- targets -->\n).*(?=<!-- \/targets -->)/s;
writeFileSync(
  page,
  readFileSync(page, 'utf8').replace(generated, () => `${text}\n`),
);

for (const [file, draw] of Object.entries({ 'latency.svg': latencyPlot })) {
  const svg = draw(results);
  if (svg) writeFileSync(join(ROOT, 'docs', file), svg);
}
