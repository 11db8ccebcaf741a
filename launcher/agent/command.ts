// Turns a program's name into the command that runs it on this host.
import { accessSync, constants, statSync } from 'node:fs';
import { basename, delimiter, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { distPath } from '../../rank/control/dist.ts';
import { LaunchError, Status } from '../errors.ts';
import type { Plan, Program } from '../messages.ts';
import { builtInPrograms } from '../package.ts';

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
  if (script && script.endsWith('js')) return node(preload, script);
  if (script) {
    const compiled = await (await import('../typescript/precompile.ts')).precompile(script, scratch);
    if (!compiled) return node(preload, importFlag('launcher/typescript/register/main.js'), script);
    // The preload takes the first of these two paths out of the arguments.
    return node('--enable-source-maps', `${preload}?compiled`, compiled, script);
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
