// The private folder for one host's ipc sockets.
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';

/** A socket's whole path may have about 100 bytes. */
const LONGEST_PARENT = 64;

export function createSocketFolder(): string {
  const parents = [resolve(tmpdir()), '/tmp', '/dev/shm'];
  const errors: string[] = [];
  for (const parent of parents.filter((path) => Buffer.byteLength(path) <= LONGEST_PARENT)) {
    try {
      return mkdtempSync(`${parent}/tsmpi-`);
    } catch (error) {
      errors.push((error as Error).message);
    }
  }
  throw new Error(`no folder for the job's sockets; set TMPDIR (${errors.join('; ')})`);
}
