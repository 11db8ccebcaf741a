// The command line of a built-in program. Rank 0 parses it for all, so a mistake is reported once.
import type { Communicator } from 'tsmpi';
import type { InferredOptionTypes, Options } from 'yargs';

export interface CommandLine<O> {
  name: string;
  /** What the program does, for `--help`. */
  summary: string;
  /** The name of the one optional argument that is not an option, such as `FILE`. */
  operand?: string;
  options: O;
  /** Pairs of arguments and what they do. */
  examples?: [string, string][];
}

export type Parsed<O extends Record<string, Options>> = InferredOptionTypes<O> & { operand?: string };

const USAGE_ERROR = 2;

/** The options, the same on every rank. `--help` and mistakes end the job. */
export async function readOptions<const O extends Record<string, Options>>(
  world: Communicator,
  line: CommandLine<O>,
): Promise<Parsed<O>> {
  const args = process.argv.slice(2);
  // Loading yargs takes longer than a short program runs.
  if (args.length === 0) {
    const defaults = Object.entries(line.options).map(([name, option]) => [name, option.default as unknown]);
    return Object.fromEntries(defaults) as Parsed<O>;
  }
  let parsed: Parsed<O> | undefined;
  try {
    if (world.rank === 0) parsed = await parse(args, line);
  } catch (error) {
    await refuseOptions(world, line.name, (error as Error).message.replace(/\s*\n\s*/g, ' '));
  }
  return (await world.broadcast({ parsed })).parsed ?? process.exit(0);
}

/** Ends the job with a usage error. Rank 0 reports it, and any other rank that calls this waits for that. */
export async function refuseOptions(world: Communicator, name: string, reason: string): Promise<never> {
  if (world.rank > 0) await world.barrier();
  return world.abort(USAGE_ERROR, `${name}: ${reason} (see ${name} --help)`);
}

/** Gives `undefined` once it has printed the help. */
async function parse<O extends Record<string, Options>>(
  args: string[],
  { name, summary, operand, options, examples = [] }: CommandLine<O>,
): Promise<Parsed<O> | undefined> {
  const { default: yargs } = await import('yargs');
  const command = `tsmpirun -n N ${name}`;
  const parser = yargs(args)
    .help(false)
    .usage(`${command} ${operand ? `[${operand}] ` : ''}[options]\n\n${summary}`)
    .options(options)
    .requiresArg(Object.keys(options).filter((key) => options[key].type !== 'boolean'))
    .example(examples.map(([text, effect]) => [`${command} ${text}`, effect]))
    .parserConfiguration({
      'boolean-negation': false,
      'camel-case-expansion': false,
      'dot-notation': false,
      'duplicate-arguments-array': false,
      'parse-positional-numbers': false,
    })
    .strictOptions()
    .locale('en')
    .version(false)
    .option('help', { alias: 'h', type: 'boolean', describe: 'Show this help' })
    .wrap(100)
    .fail(false);
  const parsed: Record<string, unknown> & { _: (string | number)[] } = parser.parseSync();
  if (parsed.help) {
    console.log(await parser.getHelp());
    return undefined;
  }
  const extra = parsed._.at(operand ? 1 : 0);
  if (extra !== undefined) throw new Error(`unexpected argument ${extra}`);
  const values = Object.keys(options).map((key) => [key, parsed[key]]);
  return { ...Object.fromEntries(values), operand: parsed._.at(0) } as Parsed<O>;
}

/** A `coerce` function for an option that takes a whole number, such as `20` or `1e9`. */
export function wholeNumber(flag: string, least: number, most = Number.MAX_SAFE_INTEGER) {
  return (text: string | number): number => {
    const value = text === '' ? NaN : Number(text);
    if (Number.isInteger(value) && value >= least && value <= most) return value;
    const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
    throw new Error(`${flag} takes a whole number ${range}, not "${text}"`);
  };
}
