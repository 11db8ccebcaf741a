// Forms a cluster from listed hosts, from a Slurm allocation, or from agents that join.
import { availableParallelism, hostname } from 'node:os';
import { advertisedAddresses, isOwnAddress } from '../../rank/control/route.ts';
import { zeromq } from '../../system/zeromq.ts';
import { Agent } from '../agent/agent.ts';
import type { Cluster } from '../cluster.ts';
import { toFailure, usageError } from '../errors.ts';
import type { Request } from '../options/request.ts';
import { placeRanks, ranksPerHost } from '../placement.ts';
import { awaitAgents, startAgents, type Gathering } from './gather.ts';
import { readHostfile, readHostLists, type ListedHost } from './host-list.ts';
import { allocatedHosts } from './slurm.ts';

const NO_AGENTS: Gathering = { agents: [], close: async () => {} };

function isThisHost({ host, user }: ListedHost): boolean {
  const names = ['localhost', hostname(), hostname().split('.')[0]];
  return !user && (names.includes(host) || isOwnAddress(host));
}

function place(
  { flags, programs }: Request,
  lists: ListedHost[][],
  coresOf: (host: string) => number,
): string[][] {
  const demands = programs.map(({ count }, index) => ({
    count,
    slots: lists[index].map(({ host, slots }) => ({ host, count: slots ?? coresOf(host) })),
  }));
  return placeRanks(demands, flags);
}

/** `lists` holds each program's hosts. Those that have no agent in the gathering are this one. */
async function assemble(request: Request, lists: ListedHost[][], gathering: Gathering): Promise<Cluster> {
  const remote = new Map(gathering.agents.map((agent) => [agent.hello.host, agent]));
  try {
    const placement = place(
      request,
      lists,
      (host) => remote.get(host)?.hello.slots ?? availableParallelism(),
    );
    const names = [...new Set([...placement.flat(), ...remote.keys()])];
    const addresses = advertisedAddresses(names.map((name) => remote.get(name)?.hello.route));
    // A key file may serve many jobs, but the ranks' key is always new.
    const keys = zeromq().curveKeyPair();
    const hosts = names.map((name, index) => {
      const host = {
        agent: remote.get(name) ?? new Agent(),
        network: { address: addresses[index], ...keys },
      };
      return [name, host] as const;
    });
    return { placement, hosts: new Map(hosts), sharesFolder: !request.flags.listen, close: gathering.close };
  } catch (error) {
    await gathering.close(toFailure(error).status);
    throw error;
  }
}

/** Gives `undefined` when nothing names any hosts after all. */
export async function formClusterOfHosts(request: Request): Promise<Cluster | undefined> {
  const { flags, programs } = request;
  if (flags.listen) {
    if (flags.host ?? flags.hostfile) throw usageError('with --listen, the hosts are the agents that join');
    const gathering = await awaitAgents(flags);
    const joined = gathering.agents.map(({ hello }) => ({ host: hello.host }));
    return assemble(
      request,
      programs.map(() => joined),
      gathering,
    );
  }

  const allocated = allocatedHosts();
  const own = programs.map(({ hostLists }) => (hostLists.length ? readHostLists(hostLists) : undefined));
  const common = flags.hostfile ? readHostfile(flags.hostfile) : (own[0] ?? allocated ?? own.find(Boolean));
  if (!common) return undefined;
  const lists = own.map((list) => list ?? common);

  // When all slots are known, hosts that get no rank are left alone.
  const allKnown = ranksPerHost(flags) ?? lists.flat().every(({ slots }) => slots);
  const needed = allKnown && new Set(place(request, lists, () => Infinity).flat());
  const candidates = [...new Map(lists.flat().map((entry) => [entry.host, entry])).values()];
  // On a node of the allocation, only a process that Slurm started there runs within the job's limits.
  const isLocal = (entry: ListedHost) =>
    allocated?.some(({ host }) => host === entry.host)
      ? entry.host === process.env.SLURMD_NODENAME
      : isThisHost(entry);
  const others = candidates.filter((entry) => (!needed || needed.has(entry.host)) && !isLocal(entry));
  return assemble(
    request,
    lists,
    others.length ? await startAgents(others, allocated ?? [], flags) : NO_AGENTS,
  );
}
