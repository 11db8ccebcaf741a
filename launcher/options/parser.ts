// yargs checks and converts the options' values, and writes the help.
import yargs from 'yargs';
import { usageError } from '../errors.ts';
import { builtInPrograms } from '../package.ts';
import { OPTIONS, type Flags } from './table.ts';

function parser(options: string[]) {
  return yargs(options)
    .locale('en')
    .help(false)
    .version(false)
    .options(OPTIONS)
    .parserConfiguration({ 'camel-case-expansion': false, 'dot-notation': false, 'greedy-arrays': false })
    .fail((message) => {
      throw usageError(message.replace(/\s*\n\s*/g, ' '));
    });
}

export function parseFlags(options: string[]): Flags {
  return parser(options).parseSync();
}

export function help(): Promise<string> {
  return parser([])
    .scriptName('tsmpirun')
    .usage('$0 [options] PROGRAM [arguments] [: [options] PROGRAM [arguments]]...')
    .usage('\nPROGRAM is a .ts or .js file, any executable, or one of the built-in programs:')
    .usage(builtInPrograms().join(', '))
    .example('$0 -n 4 pi', 'A built-in program on four ranks')
    .example('$0 -n 4 solver.ts input.csv', 'Your program, with no build step')
    .example('$0 --host a:8,b:8 solver.ts', 'Sixteen ranks on two hosts, over ssh')
    .example('$0 -n 1 boss.ts : -n 3 worker.ts', 'Two programs in one world')
    .wrap(Math.min(110, process.stdout.columns || 110))
    .getHelp();
}
