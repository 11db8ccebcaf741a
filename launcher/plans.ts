// Divides a placed job into each host's plan.
import { isatty } from 'node:tty';
import { Agent } from './agent/agent.ts';
import type { Cluster } from './cluster.ts';
import { usageError } from './errors.ts';
import type { Plan } from './messages.ts';
import type { Request } from './options/request.ts';

export function makePlans({ flags, programs }: Request, cluster: Cluster): Plan[] {
  const { stdin = 0, transport = 'auto' } = flags;
  const hosts = cluster.placement.flat();
  if (typeof stdin === 'number' && stdin >= hosts.length) {
    throw usageError(`--stdin ${stdin} names no rank: the job has ${hosts.length}`);
  }
  const ranks = cluster.placement
    .flatMap((placed, program) => placed.map(() => program))
    .map((program, rank) => ({ rank, program, readsInput: stdin === 'all' || stdin === rank }));
  const usedHosts = new Set(hosts);

  return [...cluster.hosts].map(([host, { agent, network }]) => ({
    host,
    launcherFolder: cluster.sharesFolder ? process.cwd() : undefined,
    programs,
    ranks: ranks.filter(({ rank }) => hosts[rank] === host),
    welcome: { hosts, transport, network: usedHosts.size > 1 ? network : undefined },
    bindToCores: flags['bind-to'] === 'core',
    reportBindings: flags['report-bindings'] ?? false,
    showsProgress: isatty(2) && !flags['errfile-pattern'],
    // Input that the rank does not read then stays for whoever comes next, as in a shell's `while read` loop.
    inheritsInput: agent instanceof Agent && stdin !== 'all' && !isatty(0),
  }));
}
