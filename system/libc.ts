// The C library, through koffi. Everything that uses it has a slower path for when it is absent.
import { createRequire } from 'node:module';
import { constants } from 'node:os';

export type Koffi = typeof import('koffi');

let loaded: Koffi | Error | undefined;

/** koffi, or the reason why it did not load: its binary is an optional dependency. */
export function loadKoffi(): Koffi | Error {
  try {
    loaded ??= createRequire(import.meta.url)('koffi') as Koffi;
  } catch (error) {
    loaded = new Error('koffi is not installed', { cause: error });
  }
  return loaded;
}

/** Why libc cannot be called here, or `undefined` when it can. */
export function whyNoLibc(): string | undefined {
  if (process.platform !== 'linux') return `${process.platform} is not Linux`;
  const koffi = loadKoffi();
  return koffi instanceof Error ? koffi.message : undefined;
}

export function koffi(): Koffi {
  const library = loadKoffi();
  if (library instanceof Error) throw library;
  return library;
}

let libc: ReturnType<Koffi['load']> | undefined;

/** Declares a C function by its prototype, and binds it at the first call of the getter returned. */
export function cFunction<F>(prototype: string): () => F {
  let bound: F | undefined;
  return () => (bound ??= (libc ??= koffi().load(null)).func(prototype) as F);
}

/** The error of the C call that has just failed. */
export function lastError(call: string): Error {
  const errno = koffi().errno();
  const name = Object.entries(constants.errno).find(([, value]) => value === errno)?.[0];
  return new Error(`${call} failed with ${name ?? errno}`);
}
