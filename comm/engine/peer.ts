import type { Link } from '../express/link.ts';
import type { PeerMemory } from '../lanes/peer-memory.ts';
import { tuning } from '../tuning.ts';
import { NOTHING, type Parcel } from '../values/parcel.ts';
import { Fifo } from './fifo.ts';
import { Envelope, Kind, UNSIGNED, type Lane, type Signature } from './frame.ts';
import type { Incoming } from './incoming.ts';
import type { Outgoing } from './outgoing.ts';

/** What a frame costs of the budget beside its payload, so that empty messages are bounded too. */
export const FRAME_COST = 64;

/** Lanes copy the envelope, so one serves every frame. */
const envelope = new Envelope();

/** One rank as this rank sees it, itself included. */
export class Peer {
  /** Its world rank. */
  readonly rank: number;
  /** The same for ranks of one host. */
  readonly host: number;
  lane: Lane;
  /** Whether its frames are found by polling, and not by the event loop. */
  readonly isPolled: boolean;
  /** Present when the two ranks share memory. */
  readonly memory: PeerMemory | undefined;
  /** Present when small calls may take the express path. */
  link: Link | undefined = undefined;
  /** Frames, each way. */
  sent = 0;
  received = 0;
  /** What is left of the budget for frames sent ahead of their receives. */
  credit = tuning.budgetBytes;
  /** Offers under way, by id. */
  readonly outgoing = new Map<number, Outgoing>();
  readonly incoming = new Map<number, Incoming>();
  /** Small messages that were offered for want of credit. */
  readonly starved = new Fifo<Outgoing>();
  private owed = 0;
  /** Small at first: V8 throws optimised code away when it meets a branch that it has not seen taken. */
  private batchBytes: number;

  constructor(rank: number, host: number, lane: Lane, isPolled: boolean, memory?: PeerMemory) {
    this.rank = rank;
    this.host = host;
    this.lane = lane;
    this.isPolled = isPolled;
    this.memory = memory;
    this.batchBytes = Math.min(memory ? 2048 : Infinity, tuning.budgetBytes >> 3);
  }

  /** Counts a frame that is about to be sent, and gives its envelope, which lasts until the next one. */
  address(kind: number, type: number, context: number, tag: number, signature: Signature): Envelope {
    envelope.kind = kind;
    envelope.type = type;
    envelope.context = context;
    envelope.tag = tag;
    envelope.shape = signature.shape;
    envelope.root = signature.root;
    envelope.length = signature.length;
    this.sent++;
    return envelope;
  }

  /** Sends a frame that is addressed to a mailbox. */
  post(kind: number, context: number, tag: number, signature: Signature, { type, array }: Parcel): void {
    this.lane.send(this.address(kind, type, context, tag, signature), array, false);
  }

  /** Sends a frame about an offer or the budget. */
  tell(kind: number, id: number, length: number): void {
    this.address(kind, NOTHING.type, 0, id, UNSIGNED).length = length;
    this.lane.send(envelope, NOTHING.array, false);
  }

  /** Asks the sender of an offer to copy its part of a round to a location here. */
  invite(id: number, ticket: number, round: number, location: number): void {
    this.address(Kind.Help, NOTHING.type, 0, id, UNSIGNED).length = location;
    envelope.shape = ticket;
    envelope.root = round;
    this.lane.send(envelope, NOTHING.array, false);
  }

  /** Sends an offer's bytes from `offset`. `cost` is what they took of the budget. */
  sendChunk(id: number, offset: number, bytes: Uint8Array, cost: number, held: boolean): void {
    this.address(Kind.Chunk, NOTHING.type, 0, id, UNSIGNED).length = offset;
    envelope.root = cost;
    this.credit -= cost;
    this.lane.send(envelope, bytes, held);
  }

  canAfford(byteLength: number): boolean {
    return byteLength + FRAME_COST <= this.credit && !this.lane.isCongested();
  }

  /** Notes that a receive took frames of that cost. Credit goes back in batches. */
  repay(cost: number): void {
    this.owed += cost;
    if (this.owed < this.batchBytes) return;
    this.batchBytes = Math.min(2 * this.batchBytes, tuning.budgetBytes >> 3);
    this.tell(Kind.Credit, 0, this.owed);
    this.owed = 0;
  }
}
