// The job of a program that was started without a launcher: one rank, and no sockets.
import { writeSync } from 'node:fs';
import { hostname } from 'node:os';
import { makeOutputBlocking } from './faults.ts';
import type { IdleReport, Job } from './job.ts';
import { judgeRest, type RankState } from './verdict.ts';

export function createLoneJob(): Job {
  const hosts = [hostname()];
  let failed = false;
  makeOutputBlocking();

  function fail(status: number, message: string): never {
    failed = true;
    writeSync(2, `tsmpi: ${message}\n`);
    process.exit(status);
  }

  function conclude(state: RankState): void {
    const failure = judgeRest([state], hosts);
    if (failure) fail(failure.status, failure.message);
  }

  return {
    rank: 0,
    size: 1,
    hosts,
    transport: 'auto',
    socketFolder: '',
    network: undefined,
    openCalls: () => [],
    share: async (value) => [value],
    async idle(report: IdleReport) {
      conclude({ is: 'idle', report, exitCode: 0 });
      return 'release';
    },
    busy() {},
    observe() {},
    exit(report) {
      if (!failed && !Number(process.exitCode ?? 0)) conclude({ is: 'exiting', report });
    },
    fail,
  };
}
