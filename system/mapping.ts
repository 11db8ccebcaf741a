// Memory that processes on one host share: anonymous files, opened through their owner's /proc entry.
import { closeSync, ftruncateSync, openSync, readlinkSync } from 'node:fs';
import { cFunction, koffi, lastError } from './libc.ts';

/** What another process needs in order to map a shared file. */
export interface SharedFile {
  pid: number;
  fd: number;
  /** Unique, because containers repeat pids and mapping the wrong file would crash. */
  name: string;
  byteLength: number;
}

const MFD_CLOEXEC = 1;
const PROT_READ_WRITE = 3;
const MAP_SHARED = 1;
const MAP_FIXED = 0x10;

const memfdCreate = cFunction<(name: string, flags: number) => number>('int memfd_create(const char *, int)');
const mmap = cFunction<(...args: number[]) => number>(
  'intptr_t mmap(uintptr_t, size_t, int, int, int, long)',
);
const madvise = cFunction<(...args: number[]) => number>('int madvise(uintptr_t, size_t, int)');

export function createSharedFile(byteLength: number): SharedFile {
  const name = `tsmpi-${process.hrtime.bigint().toString(36)}${Math.random().toString(36).slice(1)}`;
  const fd = memfdCreate()(name, MFD_CLOEXEC);
  if (fd < 0) throw lastError('memfd_create');
  ftruncateSync(fd, byteLength);
  return { pid: process.pid, fd, name, byteLength };
}

/** Maps a file of this process or another, or a part of it, over `address` if given. Returns its address. */
export function mapSharedFile(
  file: SharedFile,
  { address = 0, offset = 0, byteLength = file.byteLength } = {},
): number {
  const path = `/proc/${file.pid}/fd/${file.fd}`;
  if (!readlinkSync(path).includes(file.name)) throw new Error(`${path} belongs to another process`);
  const fd = openSync(path, 'r+');
  try {
    const flags = address === 0 ? MAP_SHARED : MAP_SHARED | MAP_FIXED;
    const mapped = mmap()(address, byteLength, PROT_READ_WRITE, flags, fd, offset);
    if (mapped === -1) throw lastError('mmap');
    return mapped;
  } finally {
    closeSync(fd);
  }
}

export const Advice = {
  dropPrivatePages: 4,
  dropSharedPages: 9,
  useHugePages: 14,
  moveToHugePages: 25,
} as const;

/** Whether the kernel took the advice. */
export function advise(address: number, byteLength: number, advice: number): boolean {
  return madvise()(address, byteLength, advice) === 0;
}

/** An ArrayBuffer of its own over memory that the caller keeps mapped. */
export function viewAt(address: number, byteLength: number): ArrayBuffer {
  return koffi().view(BigInt(address), byteLength);
}

export function addressOf(memory: ArrayBuffer | ArrayBufferView): number {
  return Number(koffi().address(memory));
}
