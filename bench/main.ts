// npm run bench: runs tsmpi beside its peers and prints the ratios against the targets.
import { existsSync, writeFileSync } from 'node:fs';
import yargs from 'yargs';
import { measure } from './harness/measure.ts';
import { versionsFound } from './harness/peers.ts';
import { judge, merge, ratioOf, readResults, thisMachine, type Results } from './harness/results.ts';
import { select } from './harness/select.ts';
import { caseTable, table, TARGET_COLUMNS, targetRow } from './harness/tables.ts';
import { SUITES } from './suites.ts';

const options = yargs(process.argv.slice(2))
  .usage('npm run bench -- [suite | target | word]...')
  .example('npm run bench -- C1 K4', 'Two targets')
  .example('npm run bench -- C1 allreduce 1MiB,16MiB', 'The cases of C1 that have these words')
  .options({
    quick: { type: 'boolean', describe: 'One short round, for tuning' },
    rounds: { type: 'number', describe: 'Turns that each side takes (5)' },
    list: { type: 'boolean', describe: 'Name the cases and run nothing' },
    'worst-first': { type: 'boolean', default: false, describe: 'Order the cases by ratio' },
    json: { type: 'boolean', describe: 'Print JSON instead of tables' },
    save: { type: 'string', describe: 'Merge the results into this JSON file' },
  })
  .epilogue(`Suites: ${Object.keys(SUITES).join(', ')}`)
  .parserConfiguration({ 'parse-positional-numbers': false })
  .strictOptions()
  .version(false)
  .parseSync();

const suites = select(SUITES, options._.map(String));
if (!suites.length) {
  console.error(`No case matches "${options._.join(' ')}". --list names them all.`);
  process.exitCode = 2;
} else if (options.list) {
  for (const { id, cases } of suites.flat()) {
    for (const { name, peer } of cases) console.log(`${id}  ${name}  ${peer?.[0].name ?? ''}`);
  }
} else {
  await run();
}

async function run(): Promise<void> {
  const effort = { rounds: options.rounds ?? (options.quick ? 1 : 5), budget: options.quick ? 0.03 : 0.1 };
  const machine = thisMachine();
  const results = [];
  const verdicts = [];
  for (const targets of suites) {
    const measured = await measure(targets, effort, machine);
    results.push(...measured);
    for (const verdict of judge(targets, measured)) {
      verdicts.push(verdict);
      if (!options.json) console.log(`${caseTable(verdict, options['worst-first'])}\n`);
    }
  }

  const versions = { Node: process.versions.node, ...versionsFound() };
  const report: Results = { machines: { [machine]: versions }, results };
  if (options.save) {
    const earlier = existsSync(options.save) ? [readResults(options.save)] : [];
    writeFileSync(options.save, JSON.stringify(merge([...earlier, report]), null, 1));
  }
  if (options.json) {
    const targets = verdicts.map(({ target, figures, status }) => ({
      ...target,
      cases: undefined,
      figures,
      status,
    }));
    const withRatios = results.map((result) => ({ ...result, ratio: ratioOf(result) }));
    console.log(JSON.stringify({ ...report, results: withRatios, targets }, null, 1));
  } else {
    console.log(table(TARGET_COLUMNS, verdicts.map(targetRow)));
    console.log(
      `\n${machine}; ${Object.entries(versions)
        .map((entry) => entry.join(' '))
        .join(', ')}`,
    );
  }
  if (results.some((result) => result.error)) process.exitCode = 1;
}
