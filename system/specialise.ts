import { runInThisContext } from 'node:vm';

const made = new Map<string, unknown>();

/**
 * `create(argument)`, from a copy of `create` that serves only this key. Closures of one function share their
 * type feedback, and a loop that has met many types runs ten times slower. `create` may use no outer name.
 */
export function specialise<A, R>(create: (argument: A) => R, argument: A, key: string): R {
  const source = `(${create.toString()}) // ${key}`;
  if (!made.has(source)) made.set(source, (runInThisContext(source) as typeof create)(argument));
  return made.get(source) as R;
}
