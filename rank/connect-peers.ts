// Gives the engine a lane to every rank: shared memory within a host where that works, and ZeroMQ otherwise.
import type { Engine } from '../comm/engine/engine.ts';
import { Peer } from '../comm/engine/peer.ts';
import { Link } from '../comm/express/link.ts';
import { PeerMemory, type HostAbilities } from '../comm/lanes/peer-memory.ts';
import { RingLane } from '../comm/lanes/ring.ts';
import { SelfLane } from '../comm/lanes/self.ts';
import {
  attachMemory,
  coresOfHost,
  offerMemory,
  type Attachment,
  type MemoryCard,
  type Obstacles,
} from '../comm/lanes/shared-memory.ts';
import { Inbox } from '../comm/lanes/zmq-inbox.ts';
import { ZmqLane } from '../comm/lanes/zmq.ts';
import { tuning } from '../comm/tuning.ts';
import { whyNoLibc } from '../system/libc.ts';
import { log } from '../system/log.ts';
import type { Job } from './control/job.ts';

/** How to reach a rank. */
interface Card {
  ipc: string;
  tcp: string | undefined;
  memory: MemoryCard | string;
  cores: number;
}

/** The sockets of a rank that has peers. */
export interface Sockets {
  readonly inbox: Inbox;
  close(): void;
}

/** A rank that is traced or simulated has no express path, so that all its calls and frames are seen. */
export async function connectPeers(
  job: Job,
  engine: Engine,
  isStudied: boolean,
): Promise<Sockets | undefined> {
  const { rank: own, size } = job;
  const hostOf = (rank: number): number =>
    tuning.ranksPerHost > 0 ? Math.floor(rank / tuning.ranksPerHost) : job.hosts.indexOf(job.hosts[rank]);
  const self = new Peer(own, hostOf(own), new SelfLane(engine), true);
  engine.progress.polled = [self];
  if (size === 1) {
    engine.peers.push(self);
    return undefined;
  }

  const neighbours = [...job.hosts.keys()].filter((rank) => hostOf(rank) === self.host);
  const inbox = new Inbox();
  const cards = await job.share<Card>({
    ipc: inbox.bind(`ipc://${job.socketFolder}/${own}`),
    tcp: job.network && inbox.bind(`tcp://${job.network.address}:*`, job.network),
    memory: whyNotShare(job, neighbours) ?? offerMemory(neighbours.length),
    cores: coresOfHost(),
  });
  const memoryCards = neighbours.map((rank) => cards[rank].memory);
  const { attachments, obstacles: ownObstacles } = attachMemory(memoryCards, neighbours.indexOf(own));
  const everyObstacle = job.transport === 'zmq' ? [] : await job.share(ownObstacles);
  const obstacles = neighbours.map((rank) => everyObstacle[rank] ?? ownObstacles).reduce(worstOf);
  logPaths(obstacles);

  const abilities: HostAbilities = {
    mapsHeaps: !obstacles.heaps,
    copiesProcesses: !obstacles.copies,
  };
  const { cores } = cards[neighbours[0]];
  const isCrowded = job.hosts.filter((host) => host === job.hosts[own]).length > cores;
  const sockets = cards.map(({ ipc, tcp }, rank) =>
    job.hosts[rank] === job.hosts[own] || !tcp
      ? new ZmqLane(engine, rank, ipc, undefined)
      : new ZmqLane(engine, rank, tcp, job.network),
  );
  const rings: RingLane[] = [];
  const sharingPeer = (rank: number, { pid, inbound, outbound, heapAddress }: Attachment): Peer => {
    const ring = new RingLane(rank, inbound, outbound, engine, () => sockets[rank].ringBell());
    const fail = (cause: string): never => job.fail(1, `cannot copy with rank ${rank}: ${cause}`);
    rings.push(ring);
    const peer = new Peer(
      rank,
      self.host,
      ring,
      true,
      new PeerMemory(abilities, pid, heapAddress, ring, fail),
    );
    if (!isStudied) peer.link = new Link(peer, ring, engine.progress);
    return peer;
  };
  for (let rank = 0; rank < size; rank++) {
    const attachment = obstacles.rings ? undefined : attachments[neighbours.indexOf(rank)];
    if (rank === own) engine.peers.push(self);
    else
      engine.peers.push(
        attachment ? sharingPeer(rank, attachment) : new Peer(rank, hostOf(rank), sockets[rank], false),
      );
  }

  const { progress } = engine;
  progress.polled = engine.peers.filter((peer) => peer.isPolled);
  if (isCrowded) progress.core.setCrowded(neighbours.indexOf(own), cores);
  if (!isCrowded && !isStudied && !whyNoLibc()) progress.core.spareFrom = 0;
  if (rings.length > 0) {
    progress.doorbell = { setAsleep: (asleep) => rings.forEach((ring) => ring.inbound.setAsleep(asleep)) };
  }
  inbox.onBell = () => progress.wake();
  inbox.onFrame = (parts) => {
    progress.wake();
    engine.deliver(sockets[ZmqLane.senderOf(parts)].read(parts));
    progress.runReady();
  };
  return {
    inbox,
    close() {
      inbox.close();
      for (const socket of sockets) socket.close();
    },
  };
}

function whyNotShare(job: Job, neighbours: number[]): string | undefined {
  if (job.transport === 'zmq') return 'the transport is zmq';
  return neighbours.length === 1 ? 'no other rank is on this host' : undefined;
}

function worstOf(a: Obstacles, b: Obstacles): Obstacles {
  return { rings: a.rings ?? b.rings, heaps: a.heaps ?? b.heaps, copies: a.copies ?? b.copies };
}

function logPaths({ rings, heaps, copies }: Obstacles): void {
  if (rings) return log('info', { lane: 'zmq', reason: rings }, 'all messages go over ZeroMQ');
  log('info', { lane: 'shared-memory' }, 'messages within this host go through shared memory');
  if (heaps) log('info', { reason: heaps }, 'alloc arrays are copied like ordinary ones');
  if (copies) log('info', { reason: copies }, 'large ordinary arrays are pipelined through the ring');
}
