// The model of the network. A rank's frames leave it one after the other. Each host has one full-duplex
// link, and a frame moves at the smaller of its equal shares of the sender's and the receiver's.
import { createHash } from 'node:crypto';

export interface Link {
  /** Seconds, and bytes per second. */
  latency: number;
  bandwidth: number;
}

/** Between two ranks of one host, where it is not shared. */
export const WITHIN_HOST: Link = { latency: 0.5e-6, bandwidth: 10e9 };
/** Far more than the noise in measured computing times, so that a seed mostly gives one order. */
export const MOST_RANDOM_DELAY = 0.1;

export interface Transfer {
  source: number;
  dest: number;
  bytes: number;
}

export interface Arrival extends Transfer {
  time: number;
}

/** The frames that one rank has queued for other hosts. */
interface Flow {
  waiting: Transfer[];
  next: number;
  /** Of the frame under way. */
  bytesLeft: number;
  rate: number;
}

export class Network {
  private readonly hostOf: readonly number[];
  private readonly link: Link;
  private readonly seed: number | undefined;
  private readonly flows = new Map<number, Flow>();
  /** By rank: when it has copied all its frames for its own host. */
  private readonly copiedAt: number[];
  private readonly pairs = new Map<number, { frames: number; lastArrival: number }>();
  private now = 0;

  constructor(hostOf: readonly number[], link: Link, seed?: number) {
    this.hostOf = hostOf;
    this.link = link;
    this.seed = seed;
    this.copiedAt = hostOf.map(() => 0);
  }

  /** Takes a frame at `time`, which is not after `nextDeparture`. Gives its arrival if that is known. */
  send(time: number, transfer: Transfer): Arrival | undefined {
    const { source, dest, bytes } = transfer;
    if (this.hostOf[source] === this.hostOf[dest]) {
      this.copiedAt[source] = Math.max(time, this.copiedAt[source]) + bytes / WITHIN_HOST.bandwidth;
      return this.arrival(transfer, this.copiedAt[source] + WITHIN_HOST.latency);
    }
    const flow = this.flows.get(source);
    if (flow) {
      flow.waiting.push(transfer);
    } else {
      this.advance(time);
      this.flows.set(source, { waiting: [transfer], next: 0, bytesLeft: bytes, rate: 0 });
      this.share();
    }
    return undefined;
  }

  /** When the last byte of a frame next leaves a host; infinite if none is under way. */
  nextDeparture(): number {
    const flow = this.soonest();
    return flow ? this.now + flow.bytesLeft / flow.rate : Infinity;
  }

  /** Moves on to `nextDeparture`, and gives the arrival of that frame. */
  depart(): Arrival {
    const flow = this.soonest()!;
    this.advance(this.nextDeparture());
    const transfer = flow.waiting[flow.next++];
    if (flow.next === flow.waiting.length) this.flows.delete(transfer.source);
    else flow.bytesLeft = flow.waiting[flow.next].bytes;
    if (flow.next > 1024 && flow.next * 2 > flow.waiting.length)
      flow.next -= flow.waiting.splice(0, flow.next).length;
    this.share();
    return this.arrival(transfer, this.now + this.link.latency);
  }

  private soonest(): Flow | undefined {
    let soonest: Flow | undefined;
    for (const flow of this.flows.values()) {
      if (!soonest || flow.bytesLeft / flow.rate < soonest.bytesLeft / soonest.rate) soonest = flow;
    }
    return soonest;
  }

  private advance(time: number): void {
    for (const flow of this.flows.values())
      flow.bytesLeft = Math.max(0, flow.bytesLeft - flow.rate * (time - this.now));
    this.now = time;
  }

  private share(): void {
    const [outgoing, incoming]: number[][] = [[], []];
    const hostsOf = ({ waiting, next }: Flow): number[] => [
      this.hostOf[waiting[next].source],
      this.hostOf[waiting[next].dest],
    ];
    for (const flow of this.flows.values()) {
      const [from, to] = hostsOf(flow);
      outgoing[from] = (outgoing[from] ?? 0) + 1;
      incoming[to] = (incoming[to] ?? 0) + 1;
    }
    for (const flow of this.flows.values()) {
      const [from, to] = hostsOf(flow);
      flow.rate = this.link.bandwidth / Math.max(outgoing[from], incoming[to]);
    }
  }

  /** A random delay depends on the seed and the frame alone, and lets no frame overtake another of its pair. */
  private arrival(transfer: Transfer, time: number): Arrival {
    if (this.seed === undefined) return { ...transfer, time };
    const key = transfer.source * this.hostOf.length + transfer.dest;
    const { frames, lastArrival } = this.pairs.get(key) ?? { frames: 0, lastArrival: 0 };
    const random =
      createHash('sha256').update(`${this.seed} ${key} ${frames}`).digest().readUInt32LE() / 2 ** 32;
    const delayed = Math.max(lastArrival, time + random * MOST_RANDOM_DELAY);
    this.pairs.set(key, { frames: frames + 1, lastArrival: delayed });
    return { ...transfer, time: delayed };
  }
}
