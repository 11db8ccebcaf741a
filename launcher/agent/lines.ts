// Cuts one rank's output into whole lines, so that ranks never interleave within a line.
import type { Readable } from 'node:stream';
import { LONGEST_FRAME } from '../../system/zeromq.ts';

/** A partial line, such as a prompt, goes out after this much silence. */
const SILENCE_MS = 200;
const LONGEST_LINE = LONGEST_FRAME / 2;
const NEWLINE = 10;
const CARRIAGE_RETURN = 13;

/** Calls `emit` with runs of whole lines. With `redraws`, text that holds a `\r` goes out at once too. */
export function forwardLines(
  source: Readable,
  redraws: boolean,
  emit: (bytes: Buffer) => void,
): Promise<void> {
  let held: Buffer[] = [];
  let heldBytes = 0;
  let chunksRead = 0;
  let silence: NodeJS.Timeout | undefined;

  function flush(): void {
    if (heldBytes) emit(held.length === 1 ? held[0] : Buffer.concat(held));
    held = [];
    heldBytes = 0;
  }

  function hold(bytes: Buffer): void {
    held.push(bytes);
    heldBytes += bytes.length;
  }

  function flushAfterSilence(): void {
    const seen = chunksRead;
    clearTimeout(silence);
    // Timers run before reads, and the silence may have been this process's own: read once more first.
    const flushIfSilent = () => seen === chunksRead && !source.isPaused() && flush();
    if (heldBytes) silence = setTimeout(() => setImmediate(flushIfSilent), SILENCE_MS);
  }

  source.on('resume', flushAfterSilence).on('data', (chunk: Buffer) => {
    chunksRead++;
    const whole = redraws && chunk.includes(CARRIAGE_RETURN) ? chunk.length : chunk.lastIndexOf(NEWLINE) + 1;
    if (whole > 0) {
      hold(chunk.subarray(0, whole));
      flush();
    }
    if (whole < chunk.length) hold(chunk.subarray(whole));
    if (heldBytes > LONGEST_LINE) flush();
    flushAfterSilence();
  });
  return new Promise((resolve) => {
    source.on('close', () => {
      flush();
      resolve();
    });
  });
}
