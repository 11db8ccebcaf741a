import { runInThisContext } from 'node:vm';

const made = new Map<unknown, Map<string, unknown>>();

/**
 * `create(argument)`, from a copy of `create` that serves only this key. Closures of one function share their
 * type feedback, and a loop that has met many types runs ten times slower. `create` may use no outer name.
 */
export function specialise<A, R>(create: (argument: A) => R, argument: A, key: string): R {
  let byKey = made.get(create);
  if (byKey === undefined) made.set(create, (byKey = new Map()));
  if (!byKey.has(key)) {
    // V8 would share the compiled code of equal texts.
    byKey.set(key, (runInThisContext(`(${create.toString()}) // ${key}`) as typeof create)(argument));
  }
  return byKey.get(key) as R;
}
