// Brings the agents of other hosts together: those that it starts, or those that join by themselves.
import { LOOPBACK, ownAddresses } from '../../rank/control/route.ts';
import { zeromq } from '../../system/zeromq.ts';
import { LaunchError, Status, usageError } from '../errors.ts';
import { JOIN_SECONDS, readAddress, type Flags } from '../options/table.ts';
import { version } from '../package.ts';
import type { ListedHost } from './host-list.ts';
import { readOrMakeKeyFile } from './key-file.ts';
import { AgentServer, type RemoteAgent } from './server.ts';
import { Starter } from './starter.ts';

export interface Gathering {
  agents: RemoteAgent[];
  close: (status: number) => Promise<void>;
}

async function gather(
  server: AgentServer,
  count: number,
  starters: Starter[],
  { 'join-timeout': seconds = JOIN_SECONDS }: Flags,
): Promise<Gathering> {
  const agents: RemoteAgent[] = [];
  const absent = (hosts: string[]) =>
    hosts.filter((host) => !agents.some(({ hello }) => hello.host === host));
  const close = async (status: number, message?: string) => {
    await server.dismissAll(status, message);
    await Promise.all(starters.map((starter) => starter.close()));
  };

  const failure = await new Promise<string | undefined>((settle) => {
    server.onAgent = (agent) => {
      const { host, version: theirs } = agent.hello;
      if (agents.length === count) {
        return agent.order({
          kind: 'dismiss',
          status: Status.failed,
          message: `the job already has its ${count} agents`,
        });
      }
      if (theirs !== version())
        return settle(`version mismatch: ${host} has tsmpi ${theirs}, and the launcher ${version()}`);
      if (agents.push(agent) === count) settle(undefined);
    };
    for (const { hosts, ended } of starters) {
      const failed = () => (absent(hosts).length ? absent(hosts) : hosts).join(', ');
      void ended.then((said) => settle(`cannot start an agent on ${failed()}: ${said}`));
    }
    setTimeout(() => {
      const missing = absent(starters.flatMap(({ hosts }) => hosts)).join(', ');
      const refused = server.refused ? `; ${server.refused} connections had a wrong key` : '';
      settle(
        `only ${agents.length} of ${count} agents joined in ${seconds} s${missing && `; missing: ${missing}`}${refused}`,
      );
    }, seconds * 1000);
  });
  if (!failure) return { agents, close };
  await close(Status.failed, failure);
  throw new LaunchError(Status.failed, failure);
}

/** Starts an agent on each host: by srun within the allocation, and by ssh elsewhere. */
export function startAgents(hosts: ListedHost[], allocated: ListedHost[], flags: Flags): Promise<Gathering> {
  const addresses = ownAddresses(flags.iface);
  if (flags.iface && !addresses.length)
    throw usageError(`--iface ${flags.iface}: no such interface has an IPv4 address`);
  const keys = zeromq().curveKeyPair();
  const server = new AgentServer(flags.iface ? addresses[0] : '*', '*', keys);
  const invitation = { addresses: addresses.length ? addresses : [LOOPBACK], port: server.port, keys };

  const nodes = hosts.map(({ host }) => host).filter((name) => allocated.some(({ host }) => host === name));
  const starters = hosts
    .filter(({ host }) => !nodes.includes(host))
    .map((host) => Starter.overSsh(host, flags.ssh ?? 'ssh', invitation));
  if (nodes.length) starters.push(Starter.bySrun(nodes, invitation));
  return gather(server, hosts.length, starters, flags);
}

/** Waits for agents that a container engine starts. They are put in order of name, and no two keep the same one. */
export async function awaitAgents(flags: Flags): Promise<Gathering> {
  const { listen = '', agents: count, 'key-file': keyFile } = flags;
  if (!count || !keyFile) throw usageError('--listen needs --agents and --key-file');
  const { host = '*', port } = readAddress('--listen', listen);
  const gathering = await gather(new AgentServer(host, port, readOrMakeKeyFile(keyFile)), count, [], flags);

  const mentions = new Map<string, number>();
  gathering.agents.sort((a, b) => a.hello.host.localeCompare(b.hello.host, 'en', { numeric: true }));
  for (const { hello } of gathering.agents) {
    const mention = (mentions.get(hello.host) ?? 0) + 1;
    mentions.set(hello.host, mention);
    if (mention > 1) hello.host += `#${mention}`;
  }
  return gathering;
}
