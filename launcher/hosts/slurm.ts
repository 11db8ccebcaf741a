// Inside a Slurm allocation: its hosts, and the command that starts an agent on each.
import { execFileSync } from 'node:child_process';
import { LaunchError, Status } from '../errors.ts';
import type { ListedHost } from './host-list.ts';

function expandNodeList(list: string): string[] {
  if (!/[,[]/.test(list)) return [list];
  try {
    return execFileSync('scontrol', ['show', 'hostnames', list], { encoding: 'utf8' }).trim().split('\n');
  } catch (error) {
    throw new LaunchError(Status.failed, `cannot list Slurm's nodes ${list}: ${(error as Error).message}`);
  }
}

/** "3,2(x2)" is 3, 2, 2. */
function expandCounts(text: string): number[] {
  return [...text.matchAll(/(\d+)(?:\(x(\d+)\))?/g)].flatMap(([, count, times = 1]) =>
    Array<number>(Number(times)).fill(Number(count)),
  );
}

export function allocatedHosts(): ListedHost[] | undefined {
  const {
    SLURM_JOB_ID,
    SLURM_JOB_NODELIST,
    SLURM_TASKS_PER_NODE,
    SLURM_JOB_CPUS_PER_NODE = '',
  } = process.env;
  if (!SLURM_JOB_ID || !SLURM_JOB_NODELIST) return undefined;
  const nodes = expandNodeList(SLURM_JOB_NODELIST);
  // Within a step, the task counts are the step's and may cover fewer nodes.
  const tasks = expandCounts(SLURM_TASKS_PER_NODE ?? '');
  const slots = tasks.length === nodes.length ? tasks : expandCounts(SLURM_JOB_CPUS_PER_NODE);
  return nodes.map((host, index) => ({ host, slots: slots[index] }));
}

/** One task on each node, which may use all that the job has there. */
export function srunCommand(hosts: string[], agentCommand: string[]): string[] {
  const shape = [`--nodelist=${hosts.join()}`, `--nodes=${hosts.length}`, `--ntasks=${hosts.length}`];
  const resources = ['--ntasks-per-node=1', '--whole', '--overlap', '--cpu-bind=none'];
  const conduct = ['--mpi=none', '--input=all', '--export=ALL', '--kill-on-bad-exit=1', '--quiet'];
  return ['srun', ...shape, ...resources, ...conduct, ...agentCommand];
}
