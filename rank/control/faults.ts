// How a rank's process fails: through the hub, so that the job prints one cause and loses no output.
import { inspect } from 'node:util';
import type { Link } from './link.ts';

/** The launcher's preload and the program may each bring a copy of this module. */
const GUARDED = Symbol.for('tsmpi.guarded');
const NOTICE_LIMIT_MS = 10_000;

let failing = false;

export function isFailing(): boolean {
  return failing;
}

export function failJob(link: Link, status: number, message: string): never {
  if (!failing) {
    failing = true;
    link.askAndBlock({ kind: 'fail', status, message }, NOTICE_LIMIT_MS);
  }
  process.exit(status);
}

/** Node writes to a full pipe in the background, and `process.exit` drops what is left. */
export function makeOutputBlocking(): void {
  for (const name of ['stdout', 'stderr'] as const) {
    const original = Object.getOwnPropertyDescriptor(process, name)!;
    // Making either stream takes milliseconds, so a rank that prints nothing makes neither.
    const get = () => {
      Object.defineProperty(process, name, original);
      (process[name] as { _handle?: { setBlocking(on: boolean): void } })._handle?.setBlocking(true);
      return process[name];
    };
    Object.defineProperty(process, name, { ...original, get });
  }
}

export function guardProcess(link: Link): void {
  if (GUARDED in process) return;
  Object.assign(process, { [GUARDED]: true });
  makeOutputBlocking();
  // Without a listener, this signal opens Node's inspector.
  process.on('SIGUSR1', () => {});
  process.on('uncaughtExceptionMonitor', (error) => {
    if (process.listenerCount('uncaughtException') || process.hasUncaughtExceptionCaptureCallback()) return;
    failJob(link, 1, `uncaught ${inspect(error)}`);
  });
}
