// What this installation holds.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { distPath } from '../rank/control/dist.ts';

export function builtInPrograms(): string[] {
  return existsSync(distPath('programs')) ? readdirSync(distPath('programs')) : [];
}

/** The copy of tsmpi that a file's own project has, if any. */
export function installedLibrary(importer: string): string | undefined {
  try {
    return createRequire(importer).resolve('tsmpi');
  } catch {
    return undefined;
  }
}

export function version(): string {
  return (JSON.parse(readFileSync(distPath('../package.json'), 'utf8')) as { version: string }).version;
}
