// Ties test hosts to a tap test.
import { Testbed } from './hosts.ts';

/** The hosts go down with the test. A subtest fails if it leaves a process or a file on one. */
export async function hostsFor(t, count: number): Promise<Testbed> {
  const testbed = await Testbed.up(count);
  t.teardown(() => testbed.down());
  t.afterEach(async () => {
    const left = await testbed.leftovers(15);
    if (left) throw new Error(`left behind: ${left}`);
  });
  return testbed;
}
