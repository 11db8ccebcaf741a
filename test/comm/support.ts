import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';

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
