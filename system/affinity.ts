// Which processors a process may run on.
import { readFileSync } from 'node:fs';
import { cFunction, lastError } from './libc.ts';

type AffinityCall = (pid: number, byteLength: number, mask: Uint8Array) => number;

const MASK_BYTES = 1024;
const getAffinity = cFunction<AffinityCall>('int sched_getaffinity(int, size_t, uint8_t *)');
const setAffinity = cFunction<AffinityCall>('int sched_setaffinity(int, size_t, uint8_t *)');

export function allowedProcessors(): number[] {
  const mask = new Uint8Array(MASK_BYTES);
  if (getAffinity()(0, MASK_BYTES, mask) < 0) throw lastError('sched_getaffinity');
  const processors = [];
  for (let index = 0; index < MASK_BYTES * 8; index += mask[index >> 3] === 0 ? 8 : 1)
    if (mask[index >> 3] & (1 << (index & 7))) processors.push(index);
  return processors;
}

/** The allowed processors, grouped by the core whose hardware threads they are. */
export function allowedCores(): number[][] {
  const cores = new Map<string, number[]>();
  for (const processor of allowedProcessors()) {
    const core = readFileSync(
      `/sys/devices/system/cpu/cpu${processor}/topology/thread_siblings_list`,
      'utf8',
    );
    cores.set(core, [...(cores.get(core) ?? []), processor]);
  }
  return [...cores.values()];
}

function bindThisThread(processors: number[]): void {
  const mask = new Uint8Array(MASK_BYTES);
  for (const index of processors) mask[index >> 3] |= 1 << (index & 7);
  if (setAffinity()(0, MASK_BYTES, mask) < 0) throw lastError('sched_setaffinity');
}

/** Runs `start` on those processors only, so that a process it starts is bound from its first thread on. */
export function whileBoundTo<T>(processors: number[], start: () => T): T {
  const before = allowedProcessors();
  bindThisThread(processors);
  try {
    return start();
  } finally {
    bindThisThread(before);
  }
}

/** Moves this thread to that processor, and leaves it free to move on. */
export function moveTo(processor: number): void {
  whileBoundTo([processor], () => {});
}
