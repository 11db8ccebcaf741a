// Whether a waiting rank should spin or give up its core.
import { allowedProcessors, moveTo } from '../../system/affinity.ts';
import { currentProcessor, yieldProcessor } from '../../system/scheduler.ts';
import type { RingLane } from '../lanes/ring.ts';

/** About 2 µs of polling, which covers a peer that is in the same call. */
const QUICK_POLLS = 128;
/** Milliseconds. A yield this long has gone to another program, and a sleeper would have been let in sooner. */
const LONG_YIELD = 1;
const LONGEST_REST = 100;
/** So many steps of collectives between two turns of the event loop mean that the ranks move in step. */
const IN_STEP_FROM = 8;

export class Core {
  /** Whether this host has more ranks than cores. */
  isCrowded = false;
  /** Whether a peer may need this core to answer, so that spinning would only delay it. */
  isContended = false;
  /** From when nothing else is thought to want this core. */
  spareFrom = Infinity;
  private rest = LONG_YIELD;
  private place = 0;
  private cores = Infinity;
  private steps = 0;
  private home = -1;

  /** `place` is this rank's among those of its host, and `cores` is their number. */
  setCrowded(place: number, cores: number): void {
    this.isContended = this.isCrowded = true;
    this.place = place;
    this.cores = cores;
  }

  /** Notes a step of a collective among that many ranks. */
  countStep(ranks: number): void {
    if (ranks > this.cores) this.steps++;
  }

  /** Linux leaves ranks that yield where they last woke, three to one core and one to the next. This evens them out. */
  spreadOut(): void {
    const isInStep = this.steps >= IN_STEP_FROM;
    this.steps = 0;
    if (!isInStep || currentProcessor() === this.home) return;
    try {
      const allowed = allowedProcessors();
      this.home = allowed[this.place % allowed.length];
      // Under a quota, the ranks have more processors to choose from than they can keep busy.
      if (allowed.length <= this.cores) return moveTo(this.home);
    } catch {
      // A sandbox may forbid it.
    }
    this.cores = Infinity;
  }

  /** Looks again after a vain wait for that ring. Other processes can push two ranks onto one core. */
  review(ring: RingLane | undefined): boolean {
    if (ring !== undefined && !this.isCrowded) this.isContended = ring.meetsOn(currentProcessor());
    return this.isContended;
  }

  isSpare(now: number): boolean {
    return now >= this.spareFrom;
  }

  /** Lets ZeroMQ's thread have the core. */
  lend(now: number): void {
    yieldProcessor();
    const after = performance.now();
    if (after - now < LONG_YIELD) return;
    // Only long yields in close succession mean a busy core.
    this.rest = now - this.spareFrom < LONG_YIELD ? Math.min(2 * this.rest, LONGEST_REST) : LONG_YIELD;
    this.spareFrom = after + this.rest;
  }

  get polls(): number {
    return this.isContended ? 0 : QUICK_POLLS;
  }
}
