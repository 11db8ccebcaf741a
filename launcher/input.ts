// Passes the launcher's input on to the ranks that read it, no faster than they do.
import { readFileSync } from 'node:fs';
import { isatty } from 'node:tty';
import type { AgentHandle } from './messages.ts';

/** A shell's `fg` sends no signal to a job that is running. */
const FOREGROUND_POLL_MS = 250;

/** A background job that reads its terminal is stopped. */
function inBackground(): boolean {
  if (process.platform !== 'linux') return false;
  const stat = readFileSync('/proc/self/stat', 'latin1');
  const [, , group, , , foregroundGroup] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return foregroundGroup !== '-1' && foregroundGroup !== group;
}

export class Input {
  #serial = 0;
  #taken = true;

  constructor(agents: AgentHandle[]) {
    const send = (bytes?: Buffer) => {
      this.#serial++;
      this.#taken = false;
      this.#pace();
      for (const agent of agents) agent.order({ kind: 'input', bytes, serial: this.#serial });
    };
    process.stdin
      .pause()
      .on('data', send)
      .on('end', send)
      .on('error', () => send());
    this.#pace();
    if (!isatty(0)) return;
    setInterval(() => this.#pace(), FOREGROUND_POLL_MS);
    process.on('SIGTSTP', () => process.stdin.pause());
  }

  taken(serial: number): void {
    this.#taken ||= serial === this.#serial;
    this.#pace();
  }

  #pace(): void {
    if (this.#taken && !(isatty(0) && inBackground())) process.stdin.resume();
    else process.stdin.pause();
  }
}
