// Compiles a program's TypeScript files once for a whole host, so that its ranks start as plain JavaScript.
// Each file stays a module of its own: bundling would turn constants into variables, which slows hot loops.
import { mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Token } from 'acorn';
import type { BuildFailure } from 'esbuild';
import { LaunchError, Status } from '../errors.ts';
import { compile, COMPILED_FILE, esbuild, findModule, withCompiler } from './compile.ts';

/** Ways to load a module that is only known at run time. */
const LOADS_AT_RUN_TIME = /import\.meta\.resolve|\bWorker\b|\bfork\b/;

/** The program has to be compiled as it runs. */
class NeedsHooks extends Error {}

interface Import {
  specifier: string;
  start: number;
  end: number;
}

function findImports(code: string): Import[] {
  if (LOADS_AT_RUN_TIME.test(code)) throw new NeedsHooks();
  const { tokenizer, tokTypes } = createRequire(import.meta.url)('acorn') as typeof import('acorn');
  const tokens: (Token & { value?: unknown })[] = [
    ...tokenizer(code, { ecmaVersion: 'latest', sourceType: 'module' }),
  ];
  return tokens.flatMap(({ type, value }, index) => {
    const isImport = type === tokTypes._import && tokens[index - 1]?.type !== tokTypes.dot;
    const isCall = isImport && tokens[index + 1].type === tokTypes.parenL;
    if (!isImport && !(type === tokTypes.name && value === 'from')) return [];
    const [literal, next] = tokens.slice(index + (isCall ? 2 : 1), index + 4);
    if (isCall && (literal.type !== tokTypes.string || next.type !== tokTypes.parenR)) throw new NeedsHooks();
    if (literal.type !== tokTypes.string || isBuiltin(literal.value as string)) return [];
    if (next.type === tokTypes._with) throw new NeedsHooks();
    return [{ specifier: literal.value as string, start: literal.start, end: literal.end }];
  });
}

/** Compiles the entry and all that it imports into `folder`, and returns the entry's place there. */
async function compileProgram(entry: string, folder: string): Promise<string> {
  const outputs = new Map<string, string>();

  async function locate(specifier: string, importer: string): Promise<string> {
    const path = await findModule(specifier, importer);
    if (path && COMPILED_FILE.test(path)) return compileOnce(path);
    // The program's own JavaScript may import TypeScript in turn, and Node says best why an import fails.
    if (!path || (specifier !== 'tsmpi' && !path.includes('/node_modules/'))) throw new NeedsHooks();
    return path;
  }

  async function compileOnce(path: string): Promise<string> {
    if (outputs.has(path)) return outputs.get(path)!;
    const output = join(folder, `${outputs.size}-${basename(path)}.mjs`);
    outputs.set(path, output);
    let code = await compile(path);
    const imports = findImports(code).reverse();
    const targets = await Promise.all(imports.map(({ specifier }) => locate(specifier, path)));
    for (const [index, { start, end }] of imports.entries()) {
      code = code.slice(0, start) + JSON.stringify(pathToFileURL(targets[index]).href) + code.slice(end);
    }
    writeFileSync(output, code);
    return output;
  }

  return compileOnce(realpathSync(entry));
}

/** The compiled entry, somewhere in `scratch`; or `undefined` for a program whose imports cannot be foreseen. */
export function precompile(entry: string, scratch: string): Promise<string | undefined> {
  const folder = mkdtempSync(join(scratch, 'program-'));
  return withCompiler(() =>
    compileProgram(entry, folder).catch(async ({ errors }: Partial<BuildFailure>) => {
      if (!errors) return undefined;
      const messages = await esbuild.formatMessages(errors, { kind: 'error', color: false });
      throw new LaunchError(Status.failed, `cannot compile ${entry}:\n${messages.join('').trimEnd()}`);
    }),
  );
}
