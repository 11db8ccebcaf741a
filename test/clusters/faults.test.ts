// Faults between hosts. Each has test hosts of its own, so that their waits overlap.
import t from 'tap';
import { ENDLESS } from './programs/names.ts';
import { hostsFor } from './testbed/for-test.ts';
import { whyNoHosts } from './testbed/hosts.ts';

const skip = whyNoHosts('nft', 'ss');
const LIMIT_SECONDS = 15;
t.jobs = 4;

function cut(testbed, host, other) {
  const rule = `ip saddr ${testbed.address(other)} drop`;
  return testbed.sh(host, `nft 'table ip cut { chain in { type filter hook input priority 0; ${rule}; }; }'`);
}

/** Has `host` answer with a reset on its open connections from `other`, apart from ssh's. New ones work. */
async function reset(testbed, host, other) {
  const peers = await testbed.sh(host, `ss -Htn dst ${testbed.address(other)} '! sport = 22'`);
  const ports = [...peers.matchAll(/:(\d+)\s*$/gm)].map(([, port]) => port);
  const rule = `ip saddr ${testbed.address(other)} tcp sport { ${ports.join()} } reject with tcp reset`;
  await testbed.sh(
    host,
    `nft 'table ip reset_ { chain in { type filter hook input priority 0; ${rule}; }; }'`,
  );
}

/** The launcher is on h1, and the ranks are on h2 and h3. */
function testFault(name, cause, expected, survivors?) {
  void t.test(name, { skip }, async (t) => {
    const testbed = await hostsFor(t, 3);
    const job = testbed.startJob(['--host', 'h2,h3', ENDLESS]);
    await job.printed(/running/, 2);
    await cause(testbed);
    const start = performance.now();
    t.match(await job.outcome, expected);
    t.equal(await testbed.leftovers(LIMIT_SECONDS, survivors), '');
    t.ok(performance.now() - start < LIMIT_SECONDS * 1000, `over within ${LIMIT_SECONDS} s`);
  });
}

const failure = (message) => ({ status: 1, stderr: new RegExp(`^tsmpirun: .*${message}.*\n$`) });
const BETWEEN_RANKS = failure('on (h2.* on h3|h3.* on h2)');

void t.test('a rank that is busy for a minute is not taken for dead', { skip }, async (t) => {
  const testbed = await hostsFor(t, 3);
  const args = ['--host', 'h1,h2', 'test/clusters/programs/absorbed.ts'];
  t.same(await testbed.launch(args, { timeoutMs: 150_000 }), { status: 0, stdout: 'sum 2\n', stderr: '' });
});

testFault('a host loses power', (testbed) => testbed.powerOff('h3'), failure('h3'), ['h1', 'h2']);
testFault('the link to the launcher is cut', (testbed) => cut(testbed, 'h3', 'h1'), failure('lost host h3'));
testFault('the link between two ranks is cut', (testbed) => cut(testbed, 'h3', 'h2'), BETWEEN_RANKS);
testFault(
  "the launcher's connection is reset",
  (testbed) => reset(testbed, 'h3', 'h1'),
  failure('lost host h3'),
);
testFault('a connection between ranks is reset', (testbed) => reset(testbed, 'h3', 'h2'), BETWEEN_RANKS);
testFault('an agent is killed', (testbed) => testbed.signalTsmpirun('h3', 'KILL'), failure('h3'));
testFault('the launcher is killed', (testbed) => testbed.signalTsmpirun('h1', 'KILL'), { status: 137 });
testFault('the launcher is interrupted', (testbed) => testbed.signalTsmpirun('h1', 'INT'), { status: 130 });
testFault("the launcher's host loses power", (testbed) => testbed.powerOff('h1'), { status: 137 }, [
  'h2',
  'h3',
]);
