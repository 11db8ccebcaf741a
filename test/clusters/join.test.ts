// Agents that join by themselves, and what a peer without the job's key can do.
import { readFileSync, statSync } from 'node:fs';
import t from 'tap';
import { launch, run, TSMPIRUN } from '../support/launch.ts';
import { ENDLESS, TOUR } from './programs/names.ts';
import { hostsFor } from './testbed/for-test.ts';
import { whyNoHosts } from './testbed/hosts.ts';

await t.test('joining', { skip: whyNoHosts('ss') }, async (t) => {
  const testbed = await hostsFor(t, 3);
  const key = `${testbed.folder}/key`;
  const listen = (agents, ...args) =>
    testbed.startJob(['--listen', 7400, '--agents', agents, '--key-file', key, ...args]);
  const join = (host, keyFile, ...args) =>
    run(testbed.on(host, [process.execPath, TSMPIRUN, '--join', 'h1:7400', '--key-file', keyFile, ...args]));

  await t.test('agents may start before the launcher has made the key', async (t) => {
    const agents = [join('h3', key, '--slots', '1'), join('h2', key, '--slots', '2')];
    t.same(await listen(2, TOUR).outcome, { status: 0, stdout: 'h2 h2 h3 sum 6\n', stderr: '' });
    t.match(await Promise.all(agents), [{ status: 0 }, { status: 0 }]);
    t.equal(statSync(key).mode & 0o777, 0o600);
  });

  await t.test("a wrong key is refused, and agents end with the job's status", async (t) => {
    const wrong = testbed.write('wrong-key', (await launch(['--new-key'])).stdout);
    const job = listen(1, 'sh', '-c', 'exit 3');
    t.match(await join('h3', wrong), { status: 1, stderr: /^tsmpirun: h3 cannot join .*wrong key.*\n$/ });
    t.equal((await join('h2', key)).status, 3);
    t.match(await job.outcome, { status: 3, stderr: 'on h2' });
  });

  await t.test('either side gives up on the other', async (t) => {
    t.match(await listen(2, '--join-timeout', 0.2, 'pi').outcome, {
      status: 1,
      stderr: 'only 0 of 2 agents',
    });
    t.match(await join('h2', key, '--join-timeout', '0.2'), {
      status: 1,
      stderr: /no answer .* h1, port 7400/,
    });
  });

  await t.test('a peer without the key gets nothing, and the job goes on', async (t) => {
    const job = listen(2, ENDLESS);
    const agents = ['h2', 'h3'].map((host) => join(host, key, '--slots', '1'));
    await job.printed(/running/, 2);
    const listening = await testbed.sh('h2', 'ss -Hltn "! sport = 22"');
    const [rankPort] = /(?<=:)\d+/.exec(listening)!;
    const stranger = [process.execPath, 'test/clusters/programs/stranger.js', 'h1:7400', `h2:${rankPort}`];
    t.same(await run(testbed.on('h3', stranger)), { status: 0, stdout: 'handshakes: 0\n', stderr: '' });

    const processes = await testbed.sh('h2', 'cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ || :');
    for (const half of readFileSync(key, 'utf8').trim().split('\n')) t.notOk(processes.includes(half));
    await testbed.signalTsmpirun('h1', 'TERM');
    t.match(await job.outcome, { status: 143, stderr: /^tsmpirun: the job was ended by SIGTERM\n$/ });
    await Promise.all(agents);
  });
});
