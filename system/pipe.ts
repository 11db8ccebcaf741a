// Real pipes. Node gives a child sockets instead, on which opening /dev/stdin or /dev/stdout fails.
import { cFunction, lastError } from './libc.ts';

const O_CLOEXEC = 0x80000;
const pipe2 = cFunction<(ends: Int32Array, flags: number) => number>('int pipe2(int *, int)');

export function createPipe(): { readEnd: number; writeEnd: number } {
  const ends = new Int32Array(2);
  if (pipe2()(ends, O_CLOEXEC) < 0) throw lastError('pipe2');
  return { readEnd: ends[0], writeEnd: ends[1] };
}
