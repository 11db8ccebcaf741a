// Jobs under Slurm and under MPICH's mpiexec, with tsmpirun and without.
import { readFileSync } from 'node:fs';
import t from 'tap';
import { ROOT, run, start, TSMPIRUN } from '../support/launch.ts';
import { CHECK_ALL, ENDLESS, FAIL, PASSED, PI, TOUR } from './programs/names.ts';
import { hostsFor } from './testbed/for-test.ts';
import { whyNoHosts } from './testbed/hosts.ts';
import { SLURM_TOOLS, startSlurm } from './testbed/slurm.ts';

const TSMPI = [process.execPath, TSMPIRUN];
const NODE = [process.execPath, '--import', 'tsmpi/register'];
const BUILT_IN_PI = [process.execPath, `${ROOT}dist/programs/pi/main.js`];

async function upFor(t) {
  const testbed = await hostsFor(t, 2);
  const commandOf = (line, words) => testbed.on('h1', [...line.split(' '), ...words]);
  return {
    testbed,
    runOnH1: (line, ...words) => run(commandOf(line, words), { timeoutMs: 200_000 }),
    startOnH1: (line, ...words) => start(commandOf(line, words)),
  };
}

/** The same failures under either launcher that speaks PMI. */
async function testFailures(t, runRanks) {
  const failures = {
    throw: 'rank 1 on h2: uncaught RangeError: boom',
    abort: 'no good',
    'exit-3': 'rank 1 on h2: exited with status 3',
    'exit-0': /rank 0 on h1 waits in recv.* for rank 1/,
    'no-init': 'rank 1 on h2, which exited without calling init()',
  };
  for (const [how, message] of Object.entries(failures)) {
    const { status, stderr } = await runRanks(...NODE, FAIL, how);
    t.not(status, 0, how);
    t.match(stderr, message);
  }
  t.not((await runRanks(...NODE, FAIL, 'kill')).status, 0, 'kill');
}

await t.test('Slurm', { skip: whyNoHosts(...SLURM_TOOLS) }, async (t) => {
  const { testbed, runOnH1, startOnH1 } = await upFor(t);
  await startSlurm(testbed);

  await t.test('tsmpirun in salloc takes its hosts and slots, and needs no ssh', async (t) => {
    const uneven = await runOnH1('salloc -Q -N2 -n5', ...TSMPI, '--ssh', 'false', TOUR);
    t.match(uneven, { status: 0, stdout: /^h1 h1 h1 (h1|h2) h2 sum 15\n$/, stderr: /^$/ });
    t.match(await runOnH1('salloc -Q -N2 -n2', ...TSMPI, 'pi'), { status: 0, stdout: PI });
    t.match(await runOnH1('salloc -Q -N2 -n2', ...TSMPI, FAIL, 'exit-3'), {
      status: 3,
      stderr: /^tsmpirun: rank 1 on h2 exited with status 3\n$/,
    });
  });

  await t.test('the communicator suite in sbatch', async (t) => {
    const command = [...TSMPI, '--ssh', 'false', ...CHECK_ALL].map((word) => `'${word}'`).join(' ');
    const script = testbed.write('job.sh', '#!/bin/sh', '#SBATCH -N2 -n3', `${command}; echo status $?`);
    const output = `${testbed.folder}/job.out`;
    await runOnH1('sbatch -o', output, script);
    await testbed.sh('h1', 'while [ -n "$(squeue -h)" ]; do sleep .2; done');
    t.match(readFileSync(output, 'utf8'), /all checks passed\nstatus 0\n$/);
  });

  await t.test('scancel ends a job', async (t) => {
    const job = startOnH1('salloc -Q -N2 -n2', ...TSMPI, ENDLESS);
    await job.printed(/running/, 2);
    await runOnH1('scancel --user root');
    t.not((await job.outcome).status, 0);
  });

  await t.test('srun --mpi=pmi2', async (t) => {
    t.match(await runOnH1('srun --mpi=pmi2 -N2 -n3', ...BUILT_IN_PI), { status: 0, stdout: PI });
    t.match(await runOnH1('srun --mpi=pmi2 -N2 -n3 -m cyclic', ...NODE, ...CHECK_ALL), PASSED);
    await testFailures(t, (...command) => runOnH1('srun --mpi=pmi2 -N2 -n2', ...command));
  });

  await t.test('srun without PMI is an error, and not several worlds of one', async (t) => {
    t.match(await runOnH1('srun --mpi=none -n2', ...BUILT_IN_PI), { status: 1, stderr: '--mpi=pmi2' });
  });
});

await t.test("MPICH's mpiexec", { skip: whyNoHosts('mpiexec.hydra') }, async (t) => {
  const { runOnH1 } = await upFor(t);
  await t.test('on one host and on two', async (t) => {
    t.match(await runOnH1('mpiexec.hydra -n 3', ...BUILT_IN_PI), { status: 0, stdout: PI });
    const tour = await runOnH1('mpiexec.hydra -hosts h2,h1 -n 3', ...NODE, TOUR);
    t.same(tour, { status: 0, stdout: 'h2 h1 h2 sum 6\n', stderr: '' });
  });
  await t.test('failures', (t) =>
    testFailures(t, (...command) => runOnH1('mpiexec.hydra -hosts h1,h2 -n 2', ...command)),
  );
});
