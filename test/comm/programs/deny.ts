// Has the kernel refuse rank 1 what DENY names, as a container's seccomp profile would.
import assert from 'node:assert/strict';
import koffi from 'koffi';

const CALLS = {
  x64: { mmap: 9, process_vm_readv: 310, process_vm_writev: 311, memfd_create: 319 },
  arm64: { mmap: 222, process_vm_readv: 270, process_vm_writev: 271, memfd_create: 279 },
}[process.arch];

/** Offsets in struct seccomp_data: the call, and mmap's flags and the high half of its length. */
const [CALL, FLAGS, LENGTH_HIGH] = [0, 40, 28];
const [LOAD, IF_EQUAL, IF_ANY_BIT, RETURN] = [0x20, 0x15, 0x45, 0x06];
const [ALLOW, EPERM] = [0x7fff0000, 0x50001];
const [PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, FILTER_MODE] = [22, 38, 2];

const isCall = (name) => [CALL, IF_EQUAL, CALLS[name]];
const SHARED_MAPPING = [isCall('mmap'), [FLAGS, IF_ANY_BIT, 1]];
const CONDITIONS = {
  'shared mappings': SHARED_MAPPING,
  'huge shared mappings': [...SHARED_MAPPING, [LENGTH_HIGH, IF_ANY_BIT, -1]],
};

/** A call that meets all the conditions fails. */
function refuse(conditions) {
  const steps = conditions.flatMap(([offset, test, value], index) => [
    [LOAD, offset],
    [test | ((2 * (conditions.length - index) - 1) << 24), value],
  ]);
  const filter = Uint32Array.from([...steps, [RETURN, EPERM], [RETURN, ALLOW]].flat());
  const program = BigUint64Array.of(BigInt(filter.length / 2), koffi.address(filter.buffer));
  const prctl = koffi.load(null).func('int prctl(int, long, uintptr_t, long, long)');
  assert.equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  assert.equal(prctl(PR_SET_SECCOMP, FILTER_MODE, koffi.address(program.buffer), 0, 0), 0);
}

const { DENY, TSMPI_RANK } = process.env;
if (TSMPI_RANK === '1') refuse(CONDITIONS[DENY] ?? [isCall(DENY)]);
