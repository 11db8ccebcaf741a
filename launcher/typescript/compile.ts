// Compiles one TypeScript file to an ES module, whatever its package's type, so that top-level await works.
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { PluginBuild } from 'esbuild';
import { distPath } from '../../rank/control/dist.ts';
import { installedLibrary } from '../package.ts';

export const esbuild = createRequire(import.meta.url)('esbuild') as typeof import('esbuild');

/** The files that are compiled. JSON is among them, since TypeScript imports it without an attribute. */
export const COMPILED_FILE = /\.(m?ts|json)$/;

export async function compile(path: string): Promise<string> {
  const url = pathToFileURL(path).href;
  const meta = JSON.stringify({ url, filename: path, dirname: dirname(path) });
  const require = `process.getBuiltinModule("module").createRequire(${JSON.stringify(url)})`;
  const { outputFiles } = await esbuild.build({
    entryPoints: [path],
    outfile: `${path}.js`,
    write: false,
    format: 'esm',
    platform: 'node',
    target: `node${process.versions.node}`,
    sourcemap: 'inline',
    sourceRoot: new URL('.', url).href,
    // The module may run from another folder, and may have been written as CommonJS.
    banner: { js: `Object.assign(import.meta, ${meta}, { require: ${require} });` },
    define: {
      __dirname: 'import.meta.dirname',
      __filename: 'import.meta.filename',
      require: 'import.meta.require',
    },
    logLevel: 'silent',
  });
  return outputFiles[0].text;
}

let resolver: Promise<PluginBuild> | undefined;

let users = 0;

/** Ends esbuild's process once nobody needs it. Whatever still waits for it then never gets an answer. */
export async function withCompiler<T>(work: () => Promise<T>): Promise<T> {
  users++;
  try {
    return await work();
  } finally {
    if (--users === 0) {
      resolver = undefined;
      void esbuild.stop();
    }
  }
}

async function createResolver(): Promise<PluginBuild> {
  let resolving: PluginBuild;
  const plugins = [{ name: 'resolver', setup: (build: PluginBuild) => void (resolving = build) }];
  // With these conditions and fields, packages resolve as they do in Node.
  await esbuild.context({ bundle: true, platform: 'node', conditions: [], mainFields: ['main'], plugins });
  return resolving!;
}

/** The file that an import means in TypeScript: with no extension, by its .js name, or through tsconfig's paths. */
export async function findModule(specifier: string, importer: string): Promise<string | undefined> {
  // A program outside any project gets the launcher's own copy.
  if (specifier === 'tsmpi') return installedLibrary(importer) ?? distPath('index.js');
  const options = { kind: 'import-statement', importer, resolveDir: dirname(importer) } as const;
  const { path, suffix, external } = await (
    await (resolver ??= createResolver())
  ).resolve(specifier, options);
  return path && !suffix && !external ? path : undefined;
}
