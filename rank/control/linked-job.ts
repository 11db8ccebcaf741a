// The job of a rank that has a hub: an agent's, or the one that rank 0 starts under PMI.
import { failJob, isFailing } from './faults.ts';
import type { Job } from './job.ts';
import type { Link } from './link.ts';
import { STATUS_SIGNAL } from './protocol.ts';
import { describeCalls } from './verdict.ts';

const LAST_WORDS_MS = 10_000;

export async function joinJob(link: Link, socketFolder: string, onRelease = () => {}): Promise<Job> {
  const welcome = await link.ask({ kind: 'join' });
  if (welcome.kind !== 'welcome') {
    failJob(link, 1, 'a second process called init() as this rank; a rank runs one tsmpi program');
  }
  let idle = false;
  let released = false;
  const release = () => {
    if (!released) onRelease();
    released = true;
  };

  const job: Job = {
    rank: link.rank,
    size: welcome.hosts.length,
    hosts: welcome.hosts,
    transport: welcome.transport,
    network: welcome.network,
    socketFolder,
    openCalls: () => [],

    async share<T>(value: T) {
      const answer = await link.ask({ kind: 'share', value });
      return (answer as { values: T[] }).values;
    },

    async idle(report) {
      if (released) {
        if (report.calls.length) job.fail(1, `waits ${describeCalls(report.calls)} after the job has ended`);
        return 'release';
      }
      job.busy();
      idle = true;
      const { kind } = await link.ask({ kind: 'idle', report, exitCode: Number(process.exitCode ?? 0) });
      if (kind === 'release') release();
      return released ? 'release' : 'resume';
    },

    busy() {
      if (idle && !released) link.tell({ kind: 'busy' });
      idle = false;
    },

    exit(report) {
      if (released || isFailing() || Number(process.exitCode ?? 0)) return;
      link.askAndBlock({ kind: 'exit', report });
      release();
    },

    observe(observation, isLast) {
      if (isLast) link.askAndBlock({ kind: 'observed', observation, isLast }, LAST_WORDS_MS);
      else link.tell({ kind: 'observed', observation, isLast });
    },

    fail: (status, message) => failJob(link, status, message),
  };
  process.on(STATUS_SIGNAL, () => link.tell({ kind: 'doing', calls: job.openCalls() }));
  return job;
}
