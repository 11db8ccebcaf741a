// Every path between three ranks, the fallbacks included, passes the checks and gives the same bits.
import { cpSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import t from 'tap';
import { ROOT, run, TSMPIRUN } from '../support/launch.ts';
import { BULK, check, EVERY_ALGORITHM, temporaryFolder, ZEROMQ } from './support.ts';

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

const BITS = ['floatBits'];

/** What each must log, and how to run it. */
const PATHS = {
  'shared memory': [/^(.*through shared memory.*\n)+$/, { only: [] }],
  ZeroMQ: [/the transport is zmq.*over ZeroMQ/, { flags: ZEROMQ, only: [] }],
  'no koffi': [/koffi is not installed.*over ZeroMQ/, { start: withoutKoffi(t) }],
  'memfd_create denied': [
    /memfd_create failed with EPERM.*over ZeroMQ/,
    { deny: 'memfd_create', only: BITS },
  ],
  'mappings denied': [/mmap failed with EPERM.*over ZeroMQ/, { deny: 'shared mappings', only: BITS }],
  'heaps denied': [/mmap failed with EPERM.*alloc arrays are copied/, { deny: 'huge shared mappings' }],
  'process_vm_readv denied': [/process_vm_readv failed with EPERM.*pipelined/, { deny: 'process_vm_readv' }],
  'ulimit -v, and rings alone': [
    /ulimit -v.*alloc arrays are copied/,
    { start: withLittleAddressSpace, tuning: { copyProcesses: false } },
  ],
};

let firstBits;
for (const [name, [logged, options]] of Object.entries<[RegExp, object]>(PATHS)) {
  await t.test(name, async (t) => {
    const { log, totals, prefixes } = await check(t, { ranks: 3, only: BULK, effort: 0.2, ...options });
    t.match([log, totals, prefixes], [logged, /totals/, /prefixes/]);
    t.same([totals, prefixes], (firstBits ??= [totals, prefixes]));
  });
}

await t.test('reductions change between stages and messages as copies turn slow', (t) =>
  check(t, {
    ranks: 2,
    tuning: { ...EVERY_ALGORITHM, slowStageFrom: 0 },
    effort: 2,
    only: ['typedCalls', 'floatBits'],
  }),
);
