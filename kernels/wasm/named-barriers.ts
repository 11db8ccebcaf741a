// The state of one work-group's named barriers. The generated code calls this.
import {
  MOST_BARRIER_ID,
  otherCountsUnderWay,
  problemWithBarrierId,
  problemWithCounts,
  waitWithoutSignal,
} from '../faults.ts';
import { CONSUMER, PRODUCER } from '../language/ir.ts';

/** The functions of `NamedBarriers` that a module imports, in order. */
export const BARRIER_IMPORTS = [
  { name: 'reset', parameters: 0 },
  { name: 'signal', parameters: 5 },
  { name: 'wait', parameters: 2 },
  { name: 'arrive', parameters: 1 },
  { name: 'isPast', parameters: 2 },
] as const;

/**
 * A sub-group counts once in each round of a barrier. If it signals again before the round completes, that signal is
 * kept for the next round, so a producer can run ahead.
 */
class Side {
  readonly signals: Int32Array;
  present = 0;
  needed = 0;

  constructor(subGroups: number) {
    this.signals = new Int32Array(subGroups);
  }

  add(subGroup: number): void {
    if (this.signals[subGroup]++ === 0) this.present++;
  }

  completeRound(): void {
    for (let subGroup = 0, left = this.needed; left > 0; subGroup++) {
      if (this.signals[subGroup] === 0) continue;
      left--;
      if (--this.signals[subGroup] === 0) this.present--;
    }
  }
}

class Barrier {
  readonly producers: Side;
  readonly consumers: Side;
  /** For each sub-group, the signals as a consumer that it has yet to wait for. */
  readonly unawaited: Int32Array;

  constructor(subGroups: number) {
    this.producers = new Side(subGroups);
    this.consumers = new Side(subGroups);
    this.unawaited = new Int32Array(subGroups);
  }

  signal(subGroup: number, role: number, producerCount: number, consumerCount: number): void {
    const { producers, consumers } = this;
    producers.needed = producerCount;
    consumers.needed = consumerCount;
    if (role & PRODUCER) producers.add(subGroup);
    if (role & CONSUMER) consumers.add(subGroup);
    while (producers.present >= producerCount && consumers.present >= consumerCount) {
      producers.completeRound();
      consumers.completeRound();
    }
  }

  clear(): void {
    for (const side of [this.producers, this.consumers]) {
      side.signals.fill(0);
      side.present = 0;
    }
    this.unawaited.fill(0);
  }
}

/** Barrier 0 is the work-group's own. A call that gives 1 has failed, and `problem` says why. */
export class NamedBarriers {
  problem: string | undefined;
  private readonly subGroups: number;
  private readonly barriers: Barrier[];
  /** A bit for each barrier that this group has used. */
  private used = 0;

  constructor(subGroups: number) {
    this.subGroups = subGroups;
    this.barriers = Array.from({ length: MOST_BARRIER_ID + 1 }, () => new Barrier(subGroups));
  }

  reset(): void {
    for (let id = 0; this.used !== 0; id++, this.used >>= 1) if (this.used & 1) this.barriers[id].clear();
  }

  signal(subGroup: number, id: number, role: number, producers: number, consumers: number): boolean {
    this.problem = problemWithBarrierId(id) ?? problemWithCounts(producers, consumers, this.subGroups);
    if (this.problem) return true;
    const barrier = this.barriers[id];
    const [expected, awaited] = [barrier.producers.needed, barrier.consumers.needed];
    if (
      barrier.producers.present + barrier.consumers.present > 0 &&
      (expected !== producers || awaited !== consumers)
    ) {
      this.problem = otherCountsUnderWay(id, [expected, awaited], [producers, consumers]);
      return true;
    }
    this.used |= 1 << id;
    if (role & CONSUMER) barrier.unawaited[subGroup]++;
    barrier.signal(subGroup, role, producers, consumers);
    return false;
  }

  wait(subGroup: number, id: number): boolean {
    this.problem = problemWithBarrierId(id);
    if (!this.problem && this.barriers[id].unawaited[subGroup]-- === 0) {
      this.problem = waitWithoutSignal(id);
    }
    return this.problem !== undefined;
  }

  arrive(subGroup: number): void {
    this.used |= 1;
    this.barriers[0].signal(subGroup, CONSUMER, 0, this.subGroups);
  }

  /** Whether the round that the sub-group waits for has completed. */
  isPast(subGroup: number, id: number): boolean {
    const { consumers, unawaited } = this.barriers[id];
    return consumers.signals[subGroup] <= unawaited[subGroup];
  }
}
