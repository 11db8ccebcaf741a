// The hosts that a job runs on, each with an agent that is ready to start ranks.
import { availableParallelism, hostname } from 'node:os';
import type { Network } from '../rank/control/job.ts';
import { Agent } from './agent/agent.ts';
import type { AgentHandle } from './messages.ts';
import type { Request } from './options/request.ts';
import { placeRanks } from './placement.ts';

export interface Host {
  agent: AgentHandle;
  network?: Network;
}

export interface Cluster {
  /** For each program, the host of each of its ranks. */
  placement: string[][];
  hosts: Map<string, Host>;
  /** Whether the hosts are expected to have the launcher's working folder. */
  sharesFolder: boolean;
  /** Resolves when nothing that was started for the agents is left. */
  close(status: number): Promise<void>;
}

export async function formCluster(request: Request): Promise<Cluster> {
  const { flags, programs } = request;
  if (flags.host ?? flags.hostfile ?? flags.listen ?? process.env.SLURM_JOB_ID) {
    const cluster = await (await import('./hosts/several.ts')).formClusterOfHosts(request);
    if (cluster) return cluster;
  }
  const host = hostname();
  const slots = [{ host, count: availableParallelism() }];
  return {
    placement: placeRanks(
      programs.map(({ count }) => ({ count, slots })),
      flags,
    ),
    hosts: new Map([[host, { agent: new Agent() }]]),
    sharesFolder: true,
    close: async () => {},
  };
}
