// Under PMI there is no agent, so rank 0 starts this process as the job's hub and coordinator.
// Its input is the hosts, its output the way to reach it, and descriptor 3 is rank 0's PMI connection.
import { once } from 'node:events';
import { writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { zeromq } from '../../../../system/zeromq.ts';
import { Coordinator } from '../../coordinator.ts';
import { Hub } from '../../hub.ts';
import { hubEndpoint } from '../../protocol.ts';
import { ownAddresses, portOf } from '../../route.ts';
import { nameRank, type Failure } from '../../verdict.ts';
import { Pmi } from '../client.ts';
import type { HubAddress, HubSetting } from '../job.ts';

/** Lets the launcher pass on what was printed before it kills the job. */
const PRINT_MS = 100;

const input = createInterface({ input: process.stdin });
const { hosts, folder } = JSON.parse(((await once(input, 'line')) as string[])[0]) as HubSetting;
let outcome: 'released' | 'failed' | undefined;

function fail({ status, message }: Failure): void {
  if (outcome) return;
  outcome = 'failed';
  writeSync(2, `tsmpi: ${message}\n`);
  setTimeout(() => {
    new Pmi(3).abort(status);
    process.exit(status);
  }, PRINT_MS);
}

function lose(rank: number): void {
  fail({ status: 1, message: `lost ${nameRank(rank, hosts)}: it died, or the connection to it broke` });
}

const coordinator = new Coordinator(hosts, {
  fail,
  announce(announcement) {
    if (announcement.kind === 'release') outcome ??= 'released';
    hub.announce(announcement);
  },
});
const transport = process.env.TSMPI_TRANSPORT === 'zmq' ? 'zmq' : 'auto';
const hub = new Hub({ hosts, transport, network: undefined }, (rank, news) => coordinator.hear(rank, news));
hub.watchConnections(lose);
hub.bind(hubEndpoint(folder));

const address: HubAddress = { host: hosts[0], folder };
if (new Set(hosts).size > 1) {
  const keys = zeromq().curveKeyPair();
  address.network = {
    addresses: ownAddresses(),
    port: portOf(hub.bind('tcp://*:*', keys)),
    keys,
  };
}
writeSync(1, `${JSON.stringify(address)}\n`);

input.on('close', () => {
  if (outcome === 'released') process.exit(0);
  lose(0);
});
