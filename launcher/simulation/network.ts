// The model of the network. Each host has one full-duplex link. Every rank's oldest frame moves at the smaller
// of its equal shares of the sender's link and the receiver's. What they leave goes in the same way to the
// ranks' next frames for other peers, and so on.
import { createHash } from 'node:crypto';

export interface Link {
  /** Seconds, and bytes per second. */
  latency: number;
  bandwidth: number;
}

/** Between two ranks of one host, where it is not shared. */
export const WITHIN_HOST: Link = { latency: 0.5e-6, bandwidth: 10e9 };
/** Far more than the noise in measured computing times, so that a seed mostly gives one order. */
const MOST_RANDOM_DELAY = 0.1;

export interface Transfer {
  source: number;
  dest: number;
  bytes: number;
}

export interface Arrival extends Transfer {
  time: number;
}

/** The frames that one rank has queued for one rank on another host. */
interface Flow {
  dest: number;
  /** The hosts at its ends. */
  from: number;
  to: number;
  /** The size of each frame and its place among all frames. `next` is the one under way. */
  frames: { bytes: number; serial: number }[];
  next: number;
  bytesLeft: number;
  rate: number;
}

export class Network {
  private readonly hostOf: readonly number[];
  private readonly hostCount: number;
  private readonly link: Link;
  private readonly seed: number | undefined;
  /** By source, the flow with the oldest frame first. */
  private readonly flows = new Map<number, Flow[]>();
  /** By rank: when it has copied all its frames for its own host. */
  private readonly copiedAt: number[];
  private readonly pairs = new Map<number, { frames: number; lastArrival: number }>();
  private now = 0;
  private serial = 0;
  private soonest: { source: number; flow: Flow; time: number } | undefined;

  constructor(hostOf: readonly number[], link: Link, seed?: number) {
    this.hostOf = hostOf;
    this.hostCount = Math.max(...hostOf) + 1;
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
    const frame = { bytes, serial: this.serial++ };
    const flows = this.flows.get(source) ?? [];
    if (flows.find((flow) => flow.dest === dest)?.frames.push(frame)) return undefined;
    this.advance(time);
    const [from, to] = [this.hostOf[source], this.hostOf[dest]];
    flows.push({ dest, from, to, frames: [frame], next: 0, bytesLeft: bytes, rate: 0 });
    this.flows.set(source, flows);
    this.share();
    return undefined;
  }

  /** When the last byte of a frame next leaves a host; infinite if none is under way. */
  nextDeparture(): number {
    return this.soonest?.time ?? Infinity;
  }

  /** Moves on to `nextDeparture`, and gives the arrival of that frame. */
  depart(): Arrival {
    const { source, flow, time } = this.soonest!;
    this.advance(time);
    const { bytes } = flow.frames[flow.next++];
    if (flow.next * 2 >= flow.frames.length) flow.next -= flow.frames.splice(0, flow.next).length;
    flow.bytesLeft = flow.frames[flow.next]?.bytes;
    const flows = this.flows.get(source)!.filter(({ frames }) => frames.length > 0);
    flows.sort((a, b) => a.frames[a.next].serial - b.frames[b.next].serial);
    if (flows.length > 0) this.flows.set(source, flows);
    else this.flows.delete(source);
    this.share();
    return this.arrival({ source, dest: flow.dest, bytes }, time + this.link.latency);
  }

  private advance(time: number): void {
    for (const flows of this.flows.values()) {
      for (const flow of flows) {
        flow.bytesLeft = Math.max(0, flow.bytesLeft - flow.rate * (time - this.now));
        flow.rate = 0;
      }
    }
    this.now = time;
  }

  /** Sets the rates, and finds the frame that they let leave first. */
  private share(): void {
    const { bandwidth } = this.link;
    const [outRoom, inRoom] = [0, 1].map(() => new Float64Array(this.hostCount).fill(bandwidth));
    let senders = [...this.flows.values()];
    for (let age = 0; senders.length > 0; age++) {
      const level = senders.map((flows) => flows[age]);
      const [outUsers, inUsers] = [0, 1].map(() => new Int32Array(this.hostCount));
      for (const { from, to } of level) {
        outUsers[from]++;
        inUsers[to]++;
      }
      for (const flow of level) {
        flow.rate = Math.min(outRoom[flow.from] / outUsers[flow.from], inRoom[flow.to] / inUsers[flow.to]);
      }
      for (const { from, to, rate } of level) {
        outRoom[from] = Math.max(0, outRoom[from] - rate);
        inRoom[to] = Math.max(0, inRoom[to] - rate);
      }
      senders = senders.filter(
        (flows) => flows.length > age + 1 && outRoom[flows[0].from] > bandwidth * 1e-9,
      );
    }

    this.soonest = undefined;
    for (const [source, flows] of this.flows) {
      for (const flow of flows) {
        const time = this.now + (flow.bytesLeft && flow.bytesLeft / flow.rate);
        if (time < this.nextDeparture()) this.soonest = { source, flow, time };
      }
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
