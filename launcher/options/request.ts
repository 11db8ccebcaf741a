// The command line, as the job that it asks for.
import { usageError } from '../errors.ts';
import type { Program } from '../messages.ts';
import { splitCommandLine, type Segment } from './split.ts';
import { readCount, seconds, type Flags } from './table.ts';

export interface RequestedProgram extends Program {
  count: number | undefined;
  /** The values of this program's --host options. */
  hostLists: string[];
}

export interface Request {
  /** The options of the whole job, from whichever segment gave them. */
  flags: Flags;
  programs: RequestedProgram[];
}

async function readFlags({ options }: Segment): Promise<Flags> {
  // No rank can start before the options are read, so the commonest ones do not wait for yargs to load.
  if (!options.length) return {};
  const np =
    options.length === 1 && options[0].startsWith('--np=') && readCount(options[0].slice('--np='.length));
  return np ? { np } : (await import('./parser.ts')).parseFlags(options);
}

/** Each setting is NAME=VALUE, or a NAME whose value is the launcher's own. */
function readVariables(settings: string[]): Record<string, string> {
  const entries = settings.map((setting) => {
    const [, name, value = process.env[name]] = /^([^=]*)(?:=(.*))?$/s.exec(setting)!;
    if (!name) throw usageError(`'${setting}' names no variable`);
    if (value === undefined) process.stderr.write(`tsmpirun: -x ${name}: that variable is not set\n`);
    return [name, value];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function timeoutFromEnvironment(): number | undefined {
  const text = process.env.MPIEXEC_TIMEOUT;
  try {
    return text ? seconds('MPIEXEC_TIMEOUT')(text) : undefined;
  } catch (error) {
    throw usageError((error as Error).message);
  }
}

export async function readRequest(commandLine: string[]): Promise<Request> {
  const segments = splitCommandLine(commandLine);
  const ownFlags = await Promise.all(segments.map(readFlags));
  const given = ownFlags.flatMap((own) => Object.entries(own)).filter(([, value]) => value !== undefined);
  const flags: Flags = { timeout: timeoutFromEnvironment(), ...Object.fromEntries(given) };

  const { device = process.env.TSMPI_DEVICE, 'log-level': logLevel = process.env.TSMPI_LOG_LEVEL } = flags;
  const common = [
    ...(device ? [`TSMPI_DEVICE=${device}`] : []),
    ...(logLevel ? [`TSMPI_LOG_LEVEL=${logLevel}`] : []),
    ...ownFlags.flatMap(({ genv = [] }) => genv),
  ];
  const programs = ownFlags.map(({ np, host = [], wdir = '.', x = [], env = [] }, index) => ({
    command: segments[index].command,
    folder: wdir,
    variables: readVariables([...common, ...x, ...env]),
    count: np,
    hostLists: host,
  }));
  return { flags, programs };
}
