// Where this installation's files are.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Every bundled file that imports this one lies two levels below the package, in dist/chunks or dist/launcher. */
const ROOT = join(import.meta.dirname, '../..');

export function distPath(path: string): string {
  return join(ROOT, 'dist', path);
}

export function builtInPrograms(): string[] {
  return existsSync(distPath('programs')) ? readdirSync(distPath('programs')) : [];
}

export function version(): string {
  return (JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')) as { version: string }).version;
}
