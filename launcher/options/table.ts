// Every option of tsmpirun, in Open MPI's and MPICH's spellings. One dash or two makes no difference.
import type { InferredOptionTypes, Options } from 'yargs';
import { LOG_LEVELS } from '../../system/log.ts';
import { usageError } from '../errors.ts';

function check<T>(name: string, expected: string, read: (text: string) => T | undefined) {
  return (text: string): T => {
    const value = read(text);
    if (value === undefined) throw new Error(`${name} needs ${expected}, not '${text}'`);
    return value;
  };
}

const MOST_RANKS = 1 << 16;

export function readCount(text: string): number | undefined {
  return /^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= MOST_RANKS ? Number(text) : undefined;
}

const count = (name: string) => check(name, `a whole number from 1 to ${MOST_RANKS}`, readCount);

/** A longer delay overflows Node's timers. */
const MOST_SECONDS = 2_000_000;

export const seconds = (name: string) =>
  check(name, `a number of seconds up to ${MOST_SECONDS}`, (text) =>
    /^\d*\.?\d+$/.test(text) && Number(text) <= MOST_SECONDS ? Number(text) : undefined,
  );

export const JOIN_SECONDS = 60;

export function readAddress(name: string, text: string): { host?: string; port: number } {
  const [, host, port] = /^(?:([\w.-]+):)?(\d+)$/.exec(text) ?? [];
  if (!(Number(port) >= 1 && Number(port) <= 65535))
    throw usageError(`${name} needs HOST:PORT, not '${text}'`);
  return { host, port: Number(port) };
}

const mapping = check('--map-by', 'slot, core, node or ppr:N:node', (text) => {
  if (/^(slot|core|node)(:oversubscribe)?$/i.test(text)) return /^node/i.test(text) ? 'node' : 'slot';
  return readCount(/^ppr:(\d+):node(:oversubscribe)?$/i.exec(text)?.[1] ?? '');
});

const inputTarget = check('--stdin', 'a rank, all or none', (text) =>
  text === 'all' || text === 'none' ? text : /^\d+$/.test(text) ? Number(text) : undefined,
);

const text = (group: string, describe: string) => ({ type: 'string', group, describe }) as const;
const list = (group: string, describe: string) => ({ ...text(group, describe), array: true }) as const;
const flag = (group: string, describe: string) => ({ type: 'boolean', group, describe }) as const;

const PROGRAM = 'For each program:';
const PLACEMENT = 'Placement:';
const IO = 'Input and output:';
const JOB = 'The job:';
const STUDY = 'Tracing and simulation:';
const JOIN = 'Agents that something else starts (containers):';

export const OPTIONS = {
  np: {
    ...text(PROGRAM, 'Number of ranks (default: one for each slot)'),
    alias: ['n', 'c'],
    coerce: count('-n'),
  },
  x: list(PROGRAM, 'NAME=VALUE: set a variable; NAME: pass it on to other hosts'),
  env: list(PROGRAM, 'NAME VALUE: set a variable'),
  wdir: { ...text(PROGRAM, 'Working folder'), alias: ['wd'] },
  host: { ...list(PROGRAM, 'Hosts and their slots, as a:2,b:2'), alias: ['H', 'hosts'] },

  hostfile: {
    ...text(PLACEMENT, "A file with 'a slots=2' or 'a:2' on each line"),
    alias: ['f', 'machinefile'],
  },
  'map-by': { ...text(PLACEMENT, 'slot (a a b b), node (a b a b) or ppr:N:node'), coerce: mapping },
  ppn: { ...text(PLACEMENT, 'Ranks on each host'), alias: ['N', 'npernode'], coerce: count('-ppn') },
  oversubscribe: flag(PLACEMENT, 'Allow more ranks than slots (the default)'),
  nooversubscribe: flag(PLACEMENT, 'Refuse more ranks than slots'),
  'bind-to': { ...text(PLACEMENT, 'Bind each rank to a core (default: none)'), choices: ['core', 'none'] },
  'report-bindings': flag(PLACEMENT, "Print each rank's core"),
  ssh: text(PLACEMENT, 'The command that reaches other hosts (default: ssh)'),
  iface: text(PLACEMENT, "The launcher's interface on the network that hosts should use"),
  'display-map': flag(PLACEMENT, "Print each host's ranks"),

  stdin: { ...text(IO, 'Who reads the input: a rank, all or none (default: 0)'), coerce: inputTarget },
  'tag-output': flag(IO, 'Start each line with [1,RANK]<stdout>:'),
  'prepend-rank': { ...flag(IO, 'Start each line with [RANK]'), alias: ['l'] },
  'timestamp-output': flag(IO, 'Start each line with the time'),
  'output-filename': text(IO, 'Also write to FOLDER/1/rank.RANK/stdout and stderr'),
  'outfile-pattern': text(IO, 'Write stdout to this file instead; %r is the rank, %h the host'),
  'errfile-pattern': text(IO, 'The same for stderr'),

  genv: list(JOB, 'NAME VALUE: set a variable for every program'),
  timeout: {
    ...text(JOB, 'End the job after so many seconds (or set MPIEXEC_TIMEOUT)'),
    coerce: seconds('--timeout'),
  },
  transport: { ...text(JOB, 'zmq turns shared memory off (default: auto)'), choices: ['auto', 'zmq'] },
  device: { ...text(JOB, 'Where kernels run (default: wasm)'), choices: ['wasm', 'cuda'] },
  'log-level': { ...text(JOB, 'What to log on stderr (default: warn)'), choices: LOG_LEVELS },
  'allow-run-as-root': flag(JOB, 'Accepted and ignored'),
  mca: list(JOB, 'NAME VALUE: accepted and ignored'),
  help: { ...flag(JOB, 'Show this text'), alias: ['h'] },
  version: { ...flag(JOB, 'Show the version'), alias: ['V'] },

  trace: text(STUDY, 'Write a trace: FILE.json for Perfetto, or a report in FILE.html'),
  'sim-hosts': { ...text(STUDY, 'Virtual hosts (default: one for each rank)'), coerce: count('--sim-hosts') },
  'sim-latency': text(STUDY, 'One way between two hosts (default: 50us)'),
  'sim-bandwidth': text(STUDY, "Of each host's link (default: 10Gbit)"),
  'sim-seed': text(STUDY, 'Delay messages at random, from this seed'),
  'sim-fault': list(STUDY, 'kill:RANK@TIME, slow:RANKxFACTOR@TIME or cut:HOST-HOST@TIME'),

  listen: { ...text(JOIN, 'Wait for agents on [ADDRESS:]PORT') },
  agents: { ...text(JOIN, 'How many agents to wait for'), coerce: count('--agents') },
  join: text(JOIN, 'Be an agent of the launcher at HOST:PORT'),
  slots: { ...text(JOIN, "This agent's slots (default: its cores)"), coerce: count('--slots') },
  'key-file': text(JOIN, "The job's key; the launcher makes it if it is missing"),
  'new-key': flag(JOIN, 'Print a new key, to be kept as a key file'),
  'join-timeout': {
    ...text(JOIN, `Seconds to wait for the other side (default: ${JOIN_SECONDS})`),
    coerce: seconds('--join-timeout'),
  },
} as const satisfies Record<string, Options>;

export type OptionName = keyof typeof OPTIONS;
export type Flags = Partial<InferredOptionTypes<typeof OPTIONS>>;

/** These take a name and a value as two words, which reach yargs as NAME=VALUE. */
export const PAIR_OPTIONS: readonly OptionName[] = ['env', 'genv', 'mca'];
