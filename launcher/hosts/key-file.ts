// The key that a launcher shares with agents that it did not start.
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { zeromq, type Keys } from '../../system/zeromq.ts';
import { usageError } from '../errors.ts';

const KEY_TEXT = /^([!#-~]{40})\s+([!#-~]{40})$/;

export function newKeyText(): string {
  const { publicKey, secretKey } = zeromq().curveKeyPair();
  return `${publicKey}\n${secretKey}`;
}

export function readKeyFile(path: string): Keys {
  const [, publicKey, secretKey] = KEY_TEXT.exec(readFileSync(path, 'utf8').trim()) ?? [];
  if (!publicKey) throw usageError(`${path} does not hold a key; tsmpirun --new-key prints one`);
  return { publicKey, secretKey };
}

export function readOrMakeKeyFile(path: string): Keys {
  if (!existsSync(path)) {
    // Agents are waiting for the file, and must never see half of it.
    const draft = `${path}.${crypto.randomUUID()}`;
    writeFileSync(draft, `${newKeyText()}\n`, { mode: 0o600, flag: 'wx' });
    try {
      linkSync(draft, path);
    } finally {
      rmSync(draft);
    }
  }
  return readKeyFile(path);
}
