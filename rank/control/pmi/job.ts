// The job of a rank that srun or MPICH's mpiexec started.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { hostname } from 'node:os';
import { createInterface } from 'node:readline';
import { curveClient, SILENCE_LIMIT_MS, type Keys } from '../../../system/zeromq.ts';
import { distPath } from '../dist.ts';
import { guardProcess, isFailing } from '../faults.ts';
import type { Job } from '../job.ts';
import { Link } from '../link.ts';
import { joinJob } from '../linked-job.ts';
import { hubEndpoint } from '../protocol.ts';
import { advertisedAddresses, reach, type Route } from '../route.ts';
import { createSocketFolder } from '../socket-folder.ts';
import type { PmiRank } from './roll-call.ts';

export interface HubSetting {
  hosts: string[];
  folder: string;
}

export interface HubAddress {
  host: string;
  folder: string;
  /** Absent when the job has one host. */
  network?: { addresses: string[]; port: number; keys: Keys };
}

const ABORT_MS = 2000;

function createOwnFolder(): string {
  const folder = createSocketFolder();
  // A failed job's processes get SIGKILL, and so do their children. This shell is orphaned, and outlasts them.
  const script = '{ read -r _ <&3; rm -rf -- "$0"; } &';
  const shell = spawn('/bin/sh', ['-c', script, folder], {
    stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
    detached: true,
  });
  (shell.stdio[3] as Socket).unref();
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

async function startHub(hosts: string[], descriptor: number): Promise<HubAddress> {
  const hub = spawn(process.execPath, [distPath('rank/control/pmi/hub/main.js')], {
    stdio: ['pipe', 'pipe', 'inherit', descriptor],
  });
  const [input, output] = [hub.stdin as Socket, hub.stdout as Socket];
  input.write(`${JSON.stringify({ hosts, folder: createOwnFolder() } satisfies HubSetting)}\n`);
  const [line] = (await once(createInterface({ input: output }), 'line')) as string[];
  for (const handle of [hub, input, output]) handle.unref();
  return JSON.parse(line) as HubAddress;
}

async function linkToHub(rank: number, { host, folder, network }: HubAddress): Promise<[Link, Route?]> {
  if (!network || host === hostname()) return [new Link(rank, hubEndpoint(folder))];
  const { socket, route } = await reach(network.addresses, network.port, network.keys, SILENCE_LIMIT_MS);
  socket.close();
  return [new Link(rank, `tcp://${route.to}:${network.port}`, curveClient(network.keys)), route];
}

export async function joinPmiJob(member: PmiRank): Promise<Job> {
  const { pmi, rank } = member;
  const hosts = member.answer(true);
  if (rank === 0) pmi.put('hub', await startHub(hosts, pmi.descriptor));
  pmi.barrier();
  const address = pmi.get<HubAddress>('hub');

  const [link, route] = await linkToHub(rank, address);
  guardProcess(link);
  let released = false;
  const job = await joinJob(link, '', () => {
    released = true;
    pmi.finalize();
  });
  process.on('exit', () => {
    const status = Number(process.exitCode ?? 0);
    if (released || !status) return;
    if (!isFailing()) link.askAndBlock({ kind: 'fail', status, message: `exited with status ${status}` });
    // The hub is about to abort the job with the right status. A rank that left first would change it.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ABORT_MS);
  });
  const leader = job.hosts.indexOf(job.hosts[rank]);
  const folder = leader === 0 ? address.folder : leader === rank ? createOwnFolder() : '';
  const shared = await job.share({ folder, route });

  const own = advertisedAddresses(shared.map((entry) => entry.route))[rank];
  const network = address.network && { address: own, ...address.network.keys };
  return Object.assign(job, { socketFolder: shared[leader].folder, network });
}
