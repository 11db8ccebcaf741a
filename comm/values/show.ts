import { inspect } from 'node:util';

/** A user's value, short enough for an error message. */
export function show(value: unknown): string {
  return inspect(value, { depth: 1, maxArrayLength: 8, maxStringLength: 40, breakLength: Infinity });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : show(error);
}
