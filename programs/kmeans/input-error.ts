import { getSystemErrorMap } from 'node:util';
import type { Communicator } from 'tsmpi';

/** A fault in the user's file or options, which is reported without a stack. */
export class InputError extends Error {
  /** The physical line of the file, from 1. */
  readonly line: number | undefined;

  constructor(message: string, line?: number) {
    super(message);
    this.line = line;
  }
}

/** Text from a file, made short and safe to print on a terminal. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 40 ? `${text.slice(0, 40)}…` : text);
}

/** For a fault that every rank knows of: rank 0 throws it, and the others wait for the job to end. */
export async function failTogether(world: Communicator, message: string, line?: number): Promise<never> {
  if (world.rank > 0) await world.barrier();
  throw new InputError(message, line);
}

/** Such as "no such file or directory". */
export function systemReason(error: unknown): string {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? message;
}
