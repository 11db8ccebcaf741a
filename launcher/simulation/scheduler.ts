// Decides when each frame of a simulated job arrives. It is a conservative discrete-event simulation: an event
// happens only once no running rank can still send anything earlier. So ranks mostly compute one at a time,
// and the order of arrivals does not depend on the real cores.
import TinyQueue from 'tinyqueue';
import type { Grant, Status } from '../../rank/simulation/protocol.ts';
import { formatSeconds } from '../units.ts';
import { hostName, type Model } from './model.ts';
import { Network, type Arrival } from './network.ts';

export interface Effects {
  grant(rank: number, grant: Grant): void;
  kill(rank: number): void;
  fail(message: string): void;
}

interface Event {
  time: number;
  /** Events of one time happen in the order in which they were planned. */
  serial: number;
  happen(): void;
}

export class Scheduler {
  /** Each rank's last word, with `grants` counting those that it has been given. */
  readonly ranks: Omit<Status, 'sends'>[];
  readonly #model: Model;
  readonly #effects: Effects;
  readonly #network: Network;
  readonly #events = new TinyQueue<Event>([], (a, b) => a.time - b.time || a.serial - b.serial);
  #planned = 0;
  #now = 0;
  #stoppedAt: number | undefined;

  constructor(model: Model, effects: Effects) {
    this.#model = model;
    this.#effects = effects;
    this.#network = new Network(model.hostOf, model.link, model.seed);
    this.ranks = model.hostOf.map(() => ({
      clock: 0,
      state: 'running',
      grants: 0,
      programTime: 0,
      computing: 0,
    }));
    for (const { rank, time } of model.kills) this.#plan(time, () => this.#kill(rank));
    for (const rank of this.ranks.keys()) this.#plan(0, () => this.#grant(rank, rank));
  }

  /** The rank waits for its first grant. */
  join(rank: number): void {
    this.ranks[rank].state = 'blocked';
    this.#advance();
  }

  hear(source: number, { sends, ...status }: Status): void {
    for (const [time, dest, bytes] of sends) {
      this.#plan(time, () => this.#arrive(this.#network.send(this.#now, { source, dest, bytes })));
    }
    const known = this.ranks[source];
    if (known.state !== 'dead') {
      const isCurrent = status.grants === known.grants || status.state === 'dead';
      const clock = Math.max(status.clock, known.clock);
      this.ranks[source] = {
        ...status,
        clock,
        grants: known.grants,
        state: isCurrent ? status.state : 'running',
      };
    }
    this.#advance();
  }

  /** Until a fault, or else until the last rank's program ended. */
  runTime(): number {
    return this.#stoppedAt ?? Math.max(...this.ranks.map(({ programTime }) => programTime));
  }

  /** A rank that a real timer woke may have fallen behind. */
  #plan(time: number, happen: () => void): void {
    this.#events.push({ time: Math.max(time, this.#now), serial: this.#planned++, happen });
  }

  #advance(): void {
    while (this.#stoppedAt === undefined) {
      let horizon = Infinity;
      for (const { state, clock } of this.ranks) if (state === 'running') horizon = Math.min(horizon, clock);
      const departure = this.#network.nextDeparture();
      const next = Math.min(departure, this.#events.peek()?.time ?? Infinity);
      if (next >= horizon) return;
      this.#now = next;
      if (next === departure) this.#arrive(this.#network.depart());
      else this.#events.pop()!.happen();
    }
  }

  #arrive(arrival: Arrival | undefined): void {
    if (!arrival) return;
    const { source, dest, time } = arrival;
    this.#plan(time, () => {
      const [from, to] = [source, dest].map((rank) => this.#model.hostOf[rank]);
      const cut = this.#model.cuts.find(
        (each) =>
          each.time <= time && from !== to && each.hosts.every((host) => host === from || host === to),
      );
      if (!cut) return this.#grant(dest, source);
      this.#stoppedAt = time;
      const link = `the link between ${hostName(from)} and ${hostName(to)}`;
      this.#effects.fail(
        `${link} was cut at ${formatSeconds(cut.time)}: rank ${source} cannot reach rank ${dest}`,
      );
    });
  }

  #grant(rank: number, source: number): void {
    const known = this.ranks[rank];
    if (known.state === 'dead') return;
    known.state = 'running';
    known.clock = Math.max(known.clock, this.#now);
    known.grants++;
    this.#effects.grant(rank, [this.#now, source]);
  }

  #kill(rank: number): void {
    const isOver = this.ranks.every(
      ({ state, programTime }) => (state === 'done' || state === 'dead') && programTime < this.#now,
    );
    if (isOver) return;
    this.#stoppedAt = this.#now;
    this.#effects.kill(rank);
  }
}
