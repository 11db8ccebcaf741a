// Matching, ordering and flow control, written once above all the lanes.
import { misfit } from '../values/into.ts';
import { privateCopy, type Parcel } from '../values/parcel.ts';
import {
  Kind,
  Lease,
  messageLength,
  messageType,
  UNSIGNED,
  WHOLE_BYTES,
  type Frame,
  type Signature,
} from './frame.ts';
import { Incoming } from './incoming.ts';
import { Mailbox } from './mailbox.ts';
import { isSmall, Outgoing } from './outgoing.ts';
import { FRAME_COST, type Peer } from './peer.ts';
import { Progress } from './progress.ts';
import { DONE, State, type Receive, type Request } from './request.ts';

/** What the engine needs from the process around it. */
export interface Surroundings {
  readonly rank: number;
  /** The name of each world rank's host. */
  readonly hosts: readonly string[];
  /** Ends the whole job, with a message that follows this rank's name. */
  fail(status: number, message: string): never;
}

export class Engine {
  readonly job: Surroundings;
  /** By world rank. */
  readonly peers: Peer[] = [];
  readonly progress = new Progress();
  /** Told of bytes that go to a world rank through shared memory, with no frame of their own. */
  onDirectCopy: ((dest: number, byteLength: number) => void) | undefined = undefined;
  /** A communicator needs no call to free it: its mailboxes last while it is in use, or they hold messages. */
  private readonly mailboxes = new Map<number, WeakRef<Mailbox>>();
  private readonly withMessages = new Set<Mailbox>();
  private readonly collected = new FinalizationRegistry<number>((context) => this.mailboxes.delete(context));
  private nextContext = 0;

  constructor(job: Surroundings) {
    this.job = job;
  }

  /** Seconds, monotonic. */
  time(): number {
    return performance.now() / 1000;
  }

  openMailbox(): Mailbox {
    const mailbox = new Mailbox(this.nextContext++);
    this.mailboxes.set(mailbox.context, new WeakRef(mailbox));
    this.collected.register(mailbox, mailbox.context);
    return mailbox;
  }

  /** The mistakes that messages which nobody took reveal. */
  findMistakes(): string[] {
    return [...this.withMessages].flatMap((mailbox) => mailbox.findMistake?.() ?? []);
  }

  /** The parcel's array must stay unchanged until the request is done. */
  send(peer: Peer, context: number, tag: number, signature: Signature, parcel: Parcel): Request {
    const { byteLength } = parcel.array;
    const small = isSmall(peer, byteLength, signature !== UNSIGNED);
    if (!small || !peer.canAfford(byteLength))
      return new Outgoing(peer, context, tag, signature, parcel, small && byteLength <= WHOLE_BYTES);
    peer.credit -= byteLength + FRAME_COST;
    peer.post(Kind.Whole, context, tag, signature, parcel);
    return DONE;
  }

  receive(mailbox: Mailbox, receive: Receive): Receive {
    const message =
      mailbox.messages.size === 0 ? undefined : mailbox.messages.find(receive.source, receive.tag);
    if (message === undefined) {
      mailbox.receives.add(receive);
    } else if (this.admits(receive, message)) {
      mailbox.messages.remove(message);
      if (mailbox.messages.size === 0) this.withMessages.delete(mailbox);
      this.accept(receive, message);
    }
    return receive;
  }

  /** Withdraws a receive that has not matched. */
  cancel(mailbox: Mailbox, receive: Receive, reason: unknown): void {
    if (receive.state !== State.Waiting) return;
    mailbox.receives.remove(receive);
    receive.fail(reason);
  }

  /** Lanes hand over every frame here, in the order in which its sender sent it. */
  deliver(frame: Frame): void {
    const peer = this.peers[frame.source];
    peer.received++;
    if (frame.kind === Kind.Whole) this.match(frame);
    else this.deliverOther(peer, frame);
  }

  private deliverOther(peer: Peer, frame: Frame): void {
    // An offer may have ended while a frame about it was on its way.
    switch (frame.kind) {
      case Kind.Offer:
        frame.offer = new Incoming(peer, frame.payload as Float64Array, this.progress.core);
        return this.match(frame);
      case Kind.Chunk:
        // Only an empty message can end before its chunk comes.
        if (!peer.incoming.has(frame.tag)) return peer.repay(frame.root);
        return peer.incoming.get(frame.tag)!.takeChunk(frame);
      case Kind.Grant:
        return peer.outgoing.get(frame.tag)?.sendUpTo(frame.length, false);
      case Kind.Help:
        return peer.outgoing.get(frame.tag)?.help(frame);
      case Kind.Helped:
        return peer.incoming.get(frame.tag)?.endRound();
      case Kind.Done:
        return peer.outgoing.get(frame.tag)?.finish();
      case Kind.Credit:
        peer.credit += frame.length;
        while (peer.starved.first?.feed()) peer.starved.shift();
        return;
      case Kind.Check:
        return this.mailboxes.get(frame.context)?.deref()?.onCheck?.(frame);
    }
  }

  private match(message: Frame): void {
    const mailbox = this.mailboxes.get(message.context)?.deref();
    if (mailbox === undefined) return this.discard(message);
    for (let receive; (receive = mailbox.receives.find(message.source, message.tag));) {
      mailbox.receives.remove(receive);
      if (this.admits(receive, message)) return this.accept(receive, message);
    }
    if (message.lease === Lease.Borrowed && message.offer === undefined) {
      message.payload = privateCopy(message.type, message.payload);
      message.lease = Lease.Shared;
    }
    mailbox.messages.add(message);
    if (mailbox.messages.size === 1) this.withMessages.add(mailbox);
    if (mailbox.probes.size > 0) for (const probe of mailbox.probes) probe.reach(State.Done);
    mailbox.onUnexpected?.(message);
  }

  /** Nothing can receive a message for a communicator that the program has dropped. */
  private discard({ source, shape, offer, payload }: Frame): void {
    if (shape !== UNSIGNED.shape)
      this.job.fail(
        1,
        `rank ${source} called a collective on a communicator that rank ${this.job.rank} has dropped`,
      );
    if (offer === undefined) this.peers[source].repay(payload.byteLength + FRAME_COST);
  }

  /** Fails a user's receive whose `into` cannot take the message. */
  private admits(receive: Receive, message: Frame): boolean {
    const type = messageType(message);
    const length = messageLength(message);
    receive.expect(type, length);
    if (receive.verifier !== undefined) {
      receive.verifier.verify(message.source, message);
    } else if (receive.into !== undefined && !receive.placed) {
      receive.fail(misfit(receive.into, type, length));
      message.offer?.fetchAside();
      return false;
    }
    return true;
  }

  private accept(receive: Receive, message: Frame): void {
    receive.source = message.source;
    receive.tag = message.tag;
    if (message.offer !== undefined) return message.offer.start(receive);
    receive.fill(message.payload, message.lease);
    this.peers[message.source].repay(message.payload.byteLength + FRAME_COST);
  }
}
