import { isFlat } from './collectives/bundle.ts';
import type { Collective } from './collectives/call.ts';
import { CollectiveLog } from './collectives/log.ts';
import type { Engine } from './engine/engine.ts';
import type { Mailbox } from './engine/mailbox.ts';
import type { Peer } from './engine/peer.ts';
import type { Steps } from './engine/request.ts';
import type { Link } from './express/link.ts';
import { Round } from './express/round.ts';
import type { Window } from './shared-array/window.ts';
import { Team } from './team.ts';
import { show } from './values/show.ts';

/** A communicator's mailboxes, with consecutive contexts. They open before any peer can learn of them. */
export type Mailboxes = {
  readonly direct: Mailbox;
  readonly collective: Mailbox;
};

export function openMailboxes(engine: Engine): Mailboxes {
  return { direct: engine.openMailbox(), collective: engine.openMailbox() };
}

/** The ranks of a communicator, and how to reach them. */
export class Group {
  readonly engine: Engine;
  readonly rank: number;
  readonly size: number;
  /** By rank. */
  readonly peers: readonly Peer[];
  /** The context of each rank's direct mailbox. Each rank numbers its own, so none has to be agreed on. */
  readonly contexts: readonly number[];
  readonly links: readonly (Link | undefined)[];
  /** Present when its collectives may take the express path. */
  readonly round: Round | undefined;
  readonly mailboxes: Mailboxes;
  readonly log: CollectiveLog;
  /** How messages name it. */
  readonly label: string;
  readonly everyone: Team;
  /** The ranks of each host, when there are several hosts and one has several ranks. */
  readonly hosts: readonly (readonly number[])[] | undefined;
  /** The ranks of this rank's host. */
  readonly neighbours: Team;
  /** Present from the first call of `sharedArray`. */
  window: Window | undefined = undefined;
  private readonly ranksByWorldRank = new Map<number, number>();
  private firstLeaders: Team | undefined;

  constructor(
    engine: Engine,
    peers: readonly Peer[],
    contexts: number[],
    mailboxes: Mailboxes,
    label: string,
  ) {
    this.engine = engine;
    this.peers = peers;
    this.contexts = contexts;
    this.mailboxes = mailboxes;
    this.label = label;
    this.size = peers.length;
    const hosts = new Map<number, number[]>();
    for (const [rank, peer] of peers.entries()) {
      this.ranksByWorldRank.set(peer.rank, rank);
      if (!hosts.get(peer.host)?.push(rank)) hosts.set(peer.host, [rank]);
    }
    this.rank = this.rankOf(engine.job.rank);
    this.everyone = this.teamOf([...peers.keys()]);
    this.neighbours = this.teamOf(hosts.get(peers[this.rank].host)!);
    this.hosts = hosts.size > 1 && hosts.size < this.size ? [...hosts.values()] : undefined;
    this.log = new CollectiveLog(this);
    this.links = peers.map(({ link }) => link);
    const isLinked = this.size > 1 && this.links.every((link, rank) => link || rank === this.rank);
    this.round = isLinked && isFlat(this.everyone) ? new Round(this) : undefined;
  }

  /** Starts a collective on the general path. */
  run<T>(call: Collective, steps: Steps<T>): Promise<T> {
    const { window } = this;
    return this.engine.progress.run(call, window === undefined ? steps : window.fence(call, steps));
  }

  rankOf(worldRank: number): number {
    return this.peers[worldRank]?.rank === worldRank ? worldRank : this.ranksByWorldRank.get(worldRank)!;
  }

  /** The rank that speaks for a host: `root` if it is there, or else the first. */
  leaderOf(host: readonly number[], root: number): number {
    return this.peers[root].host === this.peers[host[0]].host ? root : host[0];
  }

  leaders(root: number): Team {
    const create = (): Team => this.teamOf(this.hosts!.map((host) => this.leaderOf(host, root)));
    return root === 0 ? (this.firstLeaders ??= create()) : create();
  }

  isRank(value: unknown): value is number {
    return typeof value === 'number' && value >>> 0 === value && value < this.size;
  }

  /** Throws unless `value` is one of its ranks. */
  checkRank(value: unknown, name: string): asserts value is number {
    if (this.isRank(value)) return;
    throw new RangeError(`\`${name}\` must be a rank from 0 to ${this.size - 1}, not ${show(value)}`);
  }

  private teamOf(ranks: number[]): Team {
    const sharesMemory = ranks.every((rank) => rank === this.rank || this.peers[rank].memory !== undefined);
    return new Team(ranks, this.rank, sharesMemory);
  }
}
