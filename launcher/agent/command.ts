// Turns a program's name into the command that runs it on this host.
import { accessSync, constants, mkdtempSync, realpathSync, statSync, symlinkSync } from 'node:fs';
import { basename, delimiter, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { distPath } from '../../rank/control/dist.ts';
import { LaunchError, Status } from '../errors.ts';
import type { Plan, Program } from '../messages.ts';
import { builtInPrograms, installedLibrary } from '../package.ts';

export interface Command {
  file: string;
  args: string[];
  folder: string;
  variables: Record<string, string>;
}

function importFlag(path: string): string {
  return `--import=${pathToFileURL(distPath(path)).href}`;
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function exists(path: string, kind: 'isFile' | 'isDirectory'): boolean {
  try {
    return statSync(path)[kind]();
  } catch {
    return false;
  }
}

/** A folder in which `require` finds the launcher's own copy of tsmpi. */
function lendLibrary(scratch: string): string {
  const folder = mkdtempSync(join(scratch, 'modules-'));
  symlinkSync(distPath('..'), join(folder, 'tsmpi'));
  return folder;
}

/** `scratch` is a private folder that lasts as long as the job. */
export async function resolveCommand(program: Program, plan: Plan, scratch: string): Promise<Command> {
  const { host, launcherFolder } = plan;
  const [name, ...args] = program.command;
  const isShared = launcherFolder !== undefined && exists(launcherFolder, 'isDirectory');
  const folder = resolve(isShared ? launcherFolder : '.', program.folder);
  const variables: Record<string, string> = { PWD: folder, ...program.variables };
  if (!exists(folder, 'isDirectory')) {
    throw new LaunchError(Status.failed, `the working folder ${folder} does not exist on ${host}`);
  }
  const node = (...words: string[]) => ({
    file: process.execPath,
    args: [...words, ...args],
    folder,
    variables,
  });
  if (builtInPrograms().includes(name)) return node(distPath(`programs/${name}/main.js`));

  const searched = name.includes('/') ? [] : (variables.PATH ?? process.env.PATH ?? '').split(delimiter);
  const onPath = searched.map((entry) => resolve(folder, entry, name));
  const here = resolve(folder, name);
  const preload = importFlag('launcher/preload/main.js');

  const script = /\.(m?ts|[mc]?js)$/.test(name) && [here, ...onPath].find((path) => exists(path, 'isFile'));
  if (script) {
    const hooks = importFlag('launcher/typescript/register/main.js');
    const hasLibrary = installedLibrary(realpathSync(script)) !== undefined;
    if (!hasLibrary) {
      const { NODE_PATH } = { ...process.env, ...variables };
      variables.NODE_PATH = [NODE_PATH, lendLibrary(scratch)].filter(Boolean).join(delimiter);
    }
    // `import` ignores NODE_PATH, so it takes hooks to lend it the library.
    if (script.endsWith('js')) return hasLibrary ? node(preload, script) : node(preload, hooks, script);
    const compiled = await (await import('../typescript/precompile.ts')).precompile(script, scratch);
    if (!compiled) return node(preload, hooks, script);
    // The preload takes the first of these two paths out of the arguments.
    return node('--enable-source-maps', preload, compiled, script);
  }

  const file = [...onPath, here].find(isExecutable);
  if (file) return { file, args: basename(file) === 'node' ? [preload, ...args] : args, folder, variables };
  if (exists(here, 'isFile') || exists(here, 'isDirectory')) {
    throw new LaunchError(Status.notExecutable, `${name} is not executable on ${host}`);
  }
  const hint = /[./]/.test(name)
    ? `looked for ${here}`
    : `built-in programs: ${builtInPrograms().join(', ')}`;
  throw new LaunchError(Status.notFound, `program ${name} not found on ${host} (${hint})`);
}
