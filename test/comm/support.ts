import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { launch } from '../support/launch.ts';

/** Switch points so low that short arrays and few ranks reach the algorithms for long and many. */
export const EVERY_ALGORITHM = {
  directFrom: 64,
  helpFrom: 256,
  roundBytes: 16_384,
  directSlicesFrom: 128,
  slicesFrom: 256,
  stageBytes: 4096,
  ringsUpTo: 100,
  simdFrom: 64,
  spreadFrom: 200,
  flatOnHostUpTo: 1,
  flatUpTo: 1,
  ledFrom: 2,
  bundleUpTo: 100,
};

/** Switch points that nothing reaches. */
export const SIMPLEST_ALGORITHMS = Object.fromEntries(
  Object.keys(EVERY_ALGORITHM).map((name) => [name, name === 'stageBytes' ? 2 ** 20 : 2 ** 30]),
);

/** Outside the repository, unlike tap's own, so that Node finds none of its packages from there. */
export function temporaryFolder(t) {
  const folder = mkdtempSync(`${tmpdir()}/comm-test-`);
  t.teardown(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const ZEROMQ = ['--transport', 'zmq'];
/** The checks that move large arrays. */
export const BULK = ['typedCalls', 'messages', 'farm', 'sharedArrays', 'floatBits'];

/** Runs the checks, and gives what they printed and logged. */
export async function check(
  t,
  { ranks, flags = [], tuning = {}, effort = 0.3, only = [], start = launch, deny },
) {
  const seed = [...t.name].reduce((sum, letter) => sum + letter.charCodeAt(0), 0);
  const program = `test/comm/programs/check-${deny ? 'denied' : 'all'}.ts`;
  const args = ['-n', ranks, '--log-level', 'info', ...flags, program, '--seed', seed, '--effort', effort];
  const env = { TSMPI_TUNING: JSON.stringify(tuning), DENY: deny };
  const { status, stdout, stderr } = await start([...args, ...only], { env, timeoutMs: 200_000 });
  t.match({ status, stdout }, { status: 0, stdout: /all checks passed\n$/ }, status ? stderr : 'all passed');
  return { log: stderr, totals: /^totals.*/m.exec(stdout)?.[0], prefixes: /^prefixes.*/m.exec(stdout)?.[0] };
}
