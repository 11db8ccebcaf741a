import t from 'tap';
import { launch } from '../support/launch.ts';

await t.test('among 64 ranks, a small collective takes each rank few messages', async (t) => {
  const { status, stdout, stderr } = await launch(['-n', 64, 'test/comm/programs/many-ranks.ts'], {
    timeoutMs: 200_000,
  });
  t.equal(status, 0, stderr);
  // One each way in each of log N steps, and room for the checks that ranks send when they have waited long.
  for (const [call, frames] of Object.entries<number>(JSON.parse(stdout)))
    t.ok(frames <= 6 * Math.log2(64), `${call}: ${frames}`);
});
