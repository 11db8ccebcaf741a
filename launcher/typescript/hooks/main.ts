// Module hooks that compile TypeScript as it is imported. They cost each process a thread and a compiler.
import type { LoadHook, ResolveHook } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { compile, COMPILED_FILE, findModule } from '../compile.ts';

export const resolve: ResolveHook = async (specifier, context, next) => {
  try {
    return await next(specifier, context);
  } catch (error) {
    const { parentURL } = context;
    const path = parentURL?.startsWith('file:') && (await findModule(specifier, fileURLToPath(parentURL)));
    if (!path) throw error;
    return next(pathToFileURL(path).href, context);
  }
};

export const load: LoadHook = async (url, context, next) => {
  const path = url.startsWith('file:') ? fileURLToPath(url) : '';
  if (!COMPILED_FILE.test(path) || context.importAttributes.type) return next(url, context);
  return { format: 'module', source: await compile(path), shortCircuit: true };
};
