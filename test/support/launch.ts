// Runs the real launcher, as built in dist/.
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { constants } from 'node:os';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const TSMPIRUN = `${ROOT}dist/launcher/main.js`;

export interface Outcome {
  status: number;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  /** Added to the environment. */
  env?: Record<string, string | undefined>;
  /** The repository's root unless given. */
  cwd?: string;
  /** Without it, `run` and `launch` give an empty input. */
  input?: string | Buffer;
  /** The process is killed after this long, so that a hang fails its own test. Default: 60 s. */
  timeoutMs?: number;
}

export interface Running {
  child: ChildProcessWithoutNullStreams;
  outcome: Promise<Outcome>;
  /** The output so far, as soon as it holds `count` matches of `pattern`. */
  printed: (pattern: RegExp, count?: number) => Promise<string>;
}

/** Starts any command. tap's NODE_OPTIONS would slow every Node process and load TypeScript for it. */
export function start(command: string[], { env, cwd = ROOT, timeoutMs = 60_000 }: RunOptions = {}): Running {
  const child = spawn('env', ['-u', 'NODE_OPTIONS', '-u', 'NODE_EXTRA_CA_CERTS', ...command], {
    cwd,
    env: { ...process.env, ...env },
    timeout: timeoutMs,
    killSignal: 'SIGKILL',
  });
  const text = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (chunk) => (text.stdout += chunk));
  child.stderr.setEncoding('utf8').on('data', (chunk) => (text.stderr += chunk));
  child.stdin.on('error', () => {});
  const outcome = new Promise<Outcome>((resolve) => {
    child.on('close', (code, signal) =>
      resolve({ status: code ?? 128 + constants.signals[signal!], ...text }),
    );
  });
  const printed = (pattern: RegExp, count = 1) =>
    new Promise<string>((resolve, reject) => {
      const look = () => {
        if ((text.stdout.match(new RegExp(pattern, 'gm'))?.length ?? 0) >= count) resolve(text.stdout);
      };
      look();
      child.stdout.on('data', look);
      void outcome.then(() => reject(new Error(`never printed ${pattern}: ${JSON.stringify(text)}`)));
    });
  return { child, outcome, printed };
}

export function run(command: string[], options: RunOptions = {}): Promise<Outcome> {
  const { child, outcome } = start(command, options);
  child.stdin.end(options.input);
  return outcome;
}

/** Starts tsmpirun, for a test that signals it or talks to it. */
export function startJob(args: (string | number)[], options?: RunOptions): Running {
  return start([process.execPath, TSMPIRUN, ...args.map(String)], options);
}

/** Runs tsmpirun to its end: `await launch(['-n', 4, 'test/comm/programs/ring.ts'])`. */
export function launch(args: (string | number)[], options?: RunOptions): Promise<Outcome> {
  return run([process.execPath, TSMPIRUN, ...args.map(String)], options);
}

/** The lines of `text`, sorted, since ranks print in any order. */
export function sortedLines(text: string): string[] {
  return text.split('\n').filter(Boolean).sort();
}

/** The command that runs a script in sh. */
export function shell(script: string): string[] {
  return ['sh', '-c', script];
}
