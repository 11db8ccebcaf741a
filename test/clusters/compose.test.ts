// `docker compose up`, on a private engine and a local base image.
import t from 'tap';
import { run } from '../support/launch.ts';
import { CHECK_ALL, FAIL, PI } from './programs/names.ts';
import { BASE_IMAGE, DOCKER_TOOLS, startDocker } from './testbed/docker.ts';
import { hostsFor } from './testbed/for-test.ts';
import { whyNoHosts } from './testbed/hosts.ts';

await t.test('Docker Compose', { skip: whyNoHosts(...DOCKER_TOOLS) }, async (t) => {
  const testbed = await hostsFor(t, 1);
  const engine = await startDocker(testbed);
  t.teardown(() => engine.stop());

  function compose(line, variables = {}) {
    const settings = Object.entries({ BASE_IMAGE, ...variables }).map((entry) => entry.join('='));
    const command = ['env', ...engine.variables, ...settings, 'docker', 'compose', ...line.split(' ')];
    return run(testbed.on('h1', command), { timeoutMs: 200_000 });
  }

  await t.test('with no set-up, it runs pi in three containers', async (t) => {
    const outcome = await compose('up');
    t.match(outcome, { status: 0, stdout: PI });
    t.equal(new Set(outcome.stdout.match(/(?<=of 3 runs on )\w+/g)).size, 3);
  });

  await t.test('the program and the workers are variables', async (t) => {
    const outcome = await compose('up --no-build', { WORKERS: 2, SLOTS: 2, PROGRAM: CHECK_ALL.join(' ') });
    t.match(outcome, { status: 0, stdout: 'all checks passed' });
  });

  await t.test("it ends with the job's status", async (t) => {
    const variables = { WORKERS: 2, PROGRAM: `${FAIL} exit-3` };
    t.match(await compose('up --no-build', variables), {
      status: 1,
      stderr: /rank 1 on \w+ exited with status 3/,
    });
    t.match(await compose('up --no-build --exit-code-from launcher launcher worker', variables), {
      status: 3,
    });
  });

  await t.test('the job is not root, and no port is published', async (t) => {
    const variables = { WORKERS: 1, PROGRAM: `node -p "'user ' + process.getuid()"` };
    t.match(await compose('up --no-build', variables), { status: 0, stdout: 'user 1000' });
    t.notMatch((await compose('config')).stdout, 'ports');
    t.equal((await compose('down --volumes')).status, 0);
  });
});
