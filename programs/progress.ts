// A line on a terminal that shows how a long run is going.

/** Longer than the launcher holds back a partial line, and than a run that needs no progress. */
const INTERVAL_MS = 400;
const BAR_WIDTH = 24;
const CLEAR_LINE = '\r\x1b[K';

export interface Progress {
  /** Shows `text`, after a bar if the `fraction` done is known. Cheap enough to call at every step. */
  update(text: string, fraction?: number): void;
  /** Removes the line. Call it before printing anything else. */
  clear(): void;
}

/** Only rank 0 shows progress, and only where the job's stderr is a terminal. */
export function createProgress(rank: number): Progress {
  const visible = rank === 0 && (process.env.TSMPI_STDERR_TTY === '1' || process.stderr.isTTY);
  let due = performance.now() + INTERVAL_MS;
  let showing = false;
  return {
    update(text, fraction) {
      if (!visible || performance.now() < due) return;
      due = performance.now() + INTERVAL_MS;
      showing = true;
      process.stderr.write(CLEAR_LINE + (fraction === undefined ? '' : bar(fraction)) + text);
    },
    clear() {
      if (showing) process.stderr.write(CLEAR_LINE);
      showing = false;
    },
  };
}

function bar(fraction: number): string {
  const filled = '#'.repeat(Math.round(fraction * BAR_WIDTH)).padEnd(BAR_WIDTH, '.');
  return `[${filled}] ${String(Math.floor(fraction * 100)).padStart(3)}% `;
}
