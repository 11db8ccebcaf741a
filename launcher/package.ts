// What this installation holds.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { distPath } from '../rank/control/dist.ts';

export function builtInPrograms(): string[] {
  return existsSync(distPath('programs')) ? readdirSync(distPath('programs')) : [];
}

export function version(): string {
  return (JSON.parse(readFileSync(distPath('../package.json'), 'utf8')) as { version: string }).version;
}
