// Between cores that share no cache, writing to a stage takes so long that messages, copied by system call, are three
// times quicker. Ranks move between cores, so this goes by how the last copies went. The bits are the same either way.
import { KiB, tuning } from '../tuning.ts';

const SLOW_COPIES_IN_A_ROW = 8;
const CALLS_AVOIDED = 256;
/** What the JavaScript around a copy takes, as more bytes. */
const OVERHEAD_BYTES = 16 * KiB;

export class StagePace {
  private slowCopies = 0;
  private callsToAvoid = 0;

  /** Asked once for each call that would use the stage. */
  advisesAgainst(): boolean {
    return this.callsToAvoid > 0 && this.callsToAvoid-- > 0;
  }

  noteCopy(byteLength: number, milliseconds: number): void {
    const isSlow = (1e6 * milliseconds * KiB) / (byteLength + OVERHEAD_BYTES) > tuning.slowStageFrom;
    this.slowCopies = isSlow ? this.slowCopies + 1 : 0;
    if (this.slowCopies < SLOW_COPIES_IN_A_ROW) return;
    this.slowCopies = 0;
    this.callsToAvoid = CALLS_AVOIDED;
  }
}
