// Copies by address, within this process and between processes.
import { cFunction, lastError } from './libc.ts';
import { addressOf } from './mapping.ts';

type Numbers = (...args: number[]) => number;

const memcpy = cFunction<Numbers>('void memcpy(uintptr_t, uintptr_t, size_t)');
const readv = cFunction<Numbers>('long process_vm_readv(int, uintptr_t, long, uintptr_t, long, long)');
const writev = cFunction<Numbers>('long process_vm_writev(int, uintptr_t, long, uintptr_t, long, long)');
const prctl = cFunction<Numbers>('int prctl(int, long, long, long, long)');
const getrlimit = cFunction<(resource: number, limits: BigInt64Array) => number>(
  'int getrlimit(int, void *)',
);

const PR_SET_PTRACER = 0x59616d61;
const RLIMIT_AS = 9;

export function copyMemory(to: number, from: number, byteLength: number): void {
  memcpy()(to, from, byteLength);
}

/** Two iovecs, local then remote, as 32-bit halves. */
const vectors = new Uint32Array(new ArrayBuffer(128));
let vectorsAddress = 0;

/** Copies up to 2 GiB from process `pid` to this one, or the other way. Throws if the system refuses. */
export function copyWithProcess(
  direction: 'read' | 'write',
  pid: number,
  local: number,
  remote: number,
  byteLength: number,
): void {
  vectorsAddress ||= addressOf(vectors);
  vectors[0] = local;
  vectors[1] = local / 2 ** 32;
  vectors[4] = remote;
  vectors[5] = remote / 2 ** 32;
  vectors[2] = vectors[6] = byteLength;
  const call = direction === 'read' ? readv() : writev();
  if (call(pid, vectorsAddress, 1, vectorsAddress + 16, 1, 0) !== byteLength) {
    throw lastError(`process_vm_${direction}v`);
  }
}

/** Lets the other children of this process's parent copy with it, where Yama would forbid that. */
export function allowSiblingsToCopy(): void {
  prctl()(PR_SET_PTRACER, process.ppid, 0, 0, 0);
}

export function isAddressSpaceLimited(): boolean {
  const limits = new BigInt64Array(2);
  getrlimit()(RLIMIT_AS, limits);
  return limits[0] !== -1n;
}
