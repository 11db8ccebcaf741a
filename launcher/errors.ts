// Exit statuses, as mpirun and the shells use them.
import { constants } from 'node:os';

export const Status = { failed: 1, usage: 2, timeout: 110, notExecutable: 126, notFound: 127 } as const;

export function statusOfSignal(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

/** An error that the user can act on: only its message is shown. */
export class LaunchError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function usageError(message: string): LaunchError {
  return new LaunchError(Status.usage, message);
}

export function toFailure(error: unknown): { status: number; message: string } {
  return {
    status: error instanceof LaunchError ? error.status : Status.failed,
    message: (error as Error).message,
  };
}
