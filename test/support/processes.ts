// Watches processes that a job has reported.
import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

/** The first letter of the process's state, as ps gives it; empty once it has ended. */
export function stateOf(pid: number): string {
  const { stdout } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' });
  return stdout.trim().slice(0, 1).replace('Z', '');
}

/** Whether the condition comes to hold in time. */
export async function eventually(condition: () => boolean, limitMs = 10_000): Promise<boolean> {
  for (const end = performance.now() + limitMs; !condition(); await sleep(20)) {
    if (performance.now() > end) return condition();
  }
  return true;
}

/** The numbers that follow "pid " in a job's output. */
export function pidsIn(text: string): number[] {
  return [...text.matchAll(/pid (\d+)/g)].map(([, pid]) => Number(pid));
}
