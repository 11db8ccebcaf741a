// Whether a waiting rank should spin or give up its core.
import { currentProcessor } from '../../system/scheduler.ts';
import type { RingLane } from '../lanes/ring.ts';

/** About 2 µs of polling, which covers a peer that is in the same call. */
export const QUICK_POLLS = 128;

export class Core {
  /** Whether this host has more ranks than cores. */
  isCrowded = false;
  /** Whether a peer may need this core to answer, so that spinning would only delay it. */
  isContended = false;

  setCrowded(isCrowded: boolean): void {
    this.isContended = this.isCrowded = isCrowded;
  }

  /** Looks again after a vain wait for that ring. Other processes can push two ranks onto one core. */
  review(ring: RingLane | undefined): boolean {
    if (ring !== undefined && !this.isCrowded) this.isContended = ring.meetsOn(currentProcessor());
    return this.isContended;
  }

  get polls(): number {
    return this.isContended ? 0 : QUICK_POLLS;
  }
}
