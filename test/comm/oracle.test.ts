import { cpSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import t from 'tap';
import { tuning as SWITCH_POINTS } from '../../comm/tuning.ts';
import { launch, ROOT, run, TSMPIRUN } from '../support/launch.ts';
import { EVERY_ALGORITHM, SIMPLEST_ALGORITHMS, temporaryFolder } from './support.ts';

/** Runs the checks, and gives what they printed and logged. */
async function check(t, { ranks, flags = [], tuning = {}, effort = 0.3, only = [], start = launch, deny }) {
  const seed = [...t.name].reduce((sum, letter) => sum + letter.charCodeAt(0), 0);
  const program = `test/comm/programs/check-${deny ? 'denied' : 'all'}.ts`;
  const args = ['-n', ranks, '--log-level', 'info', ...flags, program, '--seed', seed, '--effort', effort];
  const env = { TSMPI_TUNING: JSON.stringify(tuning), DENY: deny };
  const { status, stdout, stderr } = await start([...args, ...only], { env, timeoutMs: 200_000 });
  t.match({ status, stdout }, { status: 0, stdout: /all checks passed\n$/ }, status ? stderr : 'all passed');
  return { log: stderr, totals: /^totals.*/m.exec(stdout)?.[0], prefixes: /^prefixes.*/m.exec(stdout)?.[0] };
}

/** A launcher from an installation that has every dependency but koffi. */
function withoutKoffi(t) {
  const folder = temporaryFolder(t);
  for (const path of ['dist', 'package.json', 'comm', 'system', 'test/comm/programs', 'test/support']) {
    cpSync(ROOT + path, `${folder}/${path}`, { recursive: true });
  }
  mkdirSync(`${folder}/node_modules`);
  for (const name of readdirSync(`${ROOT}node_modules`)) {
    if (name !== 'koffi') symlinkSync(`${ROOT}node_modules/${name}`, `${folder}/node_modules/${name}`);
  }
  return (args, options) =>
    run([process.execPath, 'dist/launcher/main.js', ...args.map(String)], { ...options, cwd: folder });
}

function withLittleAddressSpace(args, options) {
  const command = [process.execPath, TSMPIRUN, ...args.map(String)];
  return run(['sh', '-c', 'ulimit -v 30000000 && exec "$@"', 'sh', ...command], options);
}

const ZEROMQ = ['--transport', 'zmq'];
const BITS = ['floatBits'];
const BULK = ['typedCalls', 'messages', 'farm', 'sharedArrays', 'floatBits'];

await t.test('the switch points that these tests move exist', async (t) => {
  t.hasProps(SWITCH_POINTS, Object.keys(EVERY_ALGORITHM));
});
await t.test('one rank', (t) => check(t, { ranks: 1 }));
await t.test('two ranks', (t) => check(t, { ranks: 2, effort: 1 }));
await t.test('two ranks, with each algorithm', (t) =>
  check(t, { ranks: 2, tuning: EVERY_ALGORITHM, only: BULK }),
);
await t.test('nine ranks', (t) =>
  check(t, { ranks: 9, only: ['typedCalls', 'scalars', 'repeats'], effort: 0.1 }),
);

await t.test('every path between three ranks gives the same bits', async (t) => {
  const results = [];
  const paths = {
    'shared memory': [/^(.*through shared memory.*\n)+$/, { only: [] }],
    ZeroMQ: [/the transport is zmq.*over ZeroMQ/, { flags: ZEROMQ, only: [] }],
    'no koffi': [/koffi is not installed.*over ZeroMQ/, { start: withoutKoffi(t) }],
    'memfd_create denied': [
      /memfd_create failed with EPERM.*over ZeroMQ/,
      { deny: 'memfd_create', only: BITS },
    ],
    'mappings denied': [/mmap failed with EPERM.*over ZeroMQ/, { deny: 'shared mappings', only: BITS }],
    'heaps denied': [/mmap failed with EPERM.*alloc arrays are copied/, { deny: 'huge shared mappings' }],
    'process_vm_readv denied': [
      /process_vm_readv failed with EPERM.*pipelined/,
      { deny: 'process_vm_readv' },
    ],
    'ulimit -v, and rings alone': [
      /ulimit -v.*alloc arrays are copied/,
      { start: withLittleAddressSpace, tuning: { copyProcesses: false } },
    ],
  };
  for (const [name, [logged, options]] of Object.entries(paths)) {
    await t.test(name, async (t) => {
      const { log, totals, prefixes } = await check(t, { ranks: 3, only: BULK, ...options });
      t.match(log, logged);
      results.push([totals, prefixes]);
    });
  }
  t.match(results[0], [/totals/, /prefixes/]);
  for (const result of results) t.same(result, results[0]);
});

await t.test('no choice of algorithm changes a total', async (t) => {
  const only = ['typedCalls', 'floatBits'];
  const results = [
    await check(t, { ranks: 5, only, tuning: EVERY_ALGORITHM, effort: 1 }),
    await check(t, { ranks: 5, only, tuning: EVERY_ALGORITHM, flags: ZEROMQ }),
    await check(t, { ranks: 5, only, tuning: SIMPLEST_ALGORITHMS }),
  ];
  t.equal(new Set(results.map(({ totals }) => totals)).size, 1);
});

await t.test('both lanes, with a small budget', async (t) => {
  const tuning = { ...EVERY_ALGORITHM, ranksPerHost: 3, budgetBytes: 150_000 };
  const { log } = await check(t, { ranks: 7, tuning, effort: 0.2 });
  t.match(log, 'through shared memory');
  t.match(log, 'over ZeroMQ');
});

await t.test('both lanes', (t) => check(t, { ranks: 4, tuning: { ranksPerHost: 2 }, only: BULK }));

await t.test('among 64 ranks, a small collective takes each rank few messages', async (t) => {
  const { status, stdout, stderr } = await launch(['-n', 64, 'test/comm/programs/many-ranks.ts'], {
    timeoutMs: 200_000,
  });
  t.equal(status, 0, stderr);
  // One each way in each of log N steps, and room for the checks that ranks send when they have waited long.
  for (const [call, frames] of Object.entries<number>(JSON.parse(stdout)))
    t.ok(frames <= 6 * Math.log2(64), `${call}: ${frames}`);
});
