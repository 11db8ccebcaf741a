// ZeroMQ delivers only through the event loop, so a loop around `tryProbe` that never lets it turn would hang.
const MOST_PROBES = 1_000_000;
const MOST_MILLISECONDS = 3000;

let probes = 0;
let since = 0;

/** Counts a `tryProbe` that no polled lane could have answered. Throws once the program plainly waits in such a loop. */
export function countBlindProbe(): void {
  if (probes++ === 0) {
    since = performance.now();
    setImmediate(() => (probes = 0));
  }
  if (probes < MOST_PROBES || performance.now() - since < MOST_MILLISECONDS) return;
  throw new Error(
    "tryProbe cannot see a message over ZeroMQ until the event loop turns: use probe, or put `await setImmediate()` from 'node:timers/promises' in the loop",
  );
}
