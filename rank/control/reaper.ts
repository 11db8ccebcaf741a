// Cleans up after this process even when it gets SIGKILL: a shell waits for the end of a pipe from it.
import { spawn, type ChildProcessByStdio } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import type { Writable } from 'node:stream';
import { log } from '../../system/log.ts';

const SCRIPT = `trap '' HUP INT TERM; groups=
while read -r verb id; do
  if [ "$verb" = add ]; then groups="$groups -$id "; else groups="\${groups% -$id *}\${groups#* -$id }"; fi
done
[ -z "$groups" ] || kill -s KILL -- $groups
rm -rf -- "$1"`;

/** Whether the process, or for a negative id any of its group, was there to get the signal. */
function send(id: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(id, signal);
  } catch {
    return false;
  }
}

export class Reaper {
  readonly #groups = new Set<number>();
  readonly #folder: string;
  readonly #shell: ChildProcessByStdio<Writable, null, null>;

  constructor(folder: string) {
    this.#folder = folder;
    this.#shell = spawn('/bin/sh', ['-c', SCRIPT, 'tsmpi-reaper', folder], {
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
    });
    const warn = (error: Error) => log('warn', { error }, 'nothing will clean up if this process is killed');
    this.#shell.on('error', warn).stdin.on('error', warn);
  }

  add(group: number): void {
    this.#groups.add(group);
    this.#shell.stdin.write(`add ${group}\n`);
  }

  /** An empty group's id may go to a stranger. */
  forgetIfEmpty(group: number): void {
    if (!send(-group, 0) && this.#groups.delete(group)) this.#shell.stdin.write(`forget ${group}\n`);
  }

  signal(signal: NodeJS.Signals, whom: 'groups' | 'leaders' = 'groups'): void {
    for (const group of this.#groups) send(whom === 'groups' ? -group : group, signal);
  }

  async cleanUp(): Promise<void> {
    this.signal('SIGKILL');
    this.#groups.clear();
    rmSync(this.#folder, { recursive: true, force: true });
    if (this.#shell.kill('SIGKILL')) await once(this.#shell, 'exit');
  }
}
