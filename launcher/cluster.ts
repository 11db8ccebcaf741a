// The hosts that a job runs on, each with an agent that is ready to start ranks.
import { availableParallelism, hostname } from 'node:os';
import { resolve } from 'node:path';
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
  /** The folder on the hosts that a program's working folder stands for. */
  locate(folder: string): string;
  /** Resolves when nothing that was started for the agents is left. */
  close(): Promise<void>;
}

export async function formCluster({ flags, programs }: Request): Promise<Cluster> {
  const host = hostname();
  const slots = [{ host, count: availableParallelism() }];
  return {
    placement: placeRanks(
      programs.map(({ count }) => ({ count, slots })),
      flags,
    ),
    hosts: new Map([[host, { agent: new Agent() }]]),
    locate: resolve,
    close: async () => {},
  };
}
