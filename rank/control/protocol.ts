// The messages between a rank and the hub that connects it to the job's coordinator.
// This entry leaves out the native string decoder, which takes 10 ms to load.
import { Packr } from 'msgpackr/pack';
import type { Router } from 'zeromq';
import type { IdleReport, Job, Observation, OpenCall } from './job.ts';

/** The variable that gives a rank its host's socket folder. */
export const FOLDER_VARIABLE = 'TSMPI_FOLDER';

/** Asks a rank what it is doing. Any program ignores it by default, and its handler keeps no event loop alive. */
export const STATUS_SIGNAL = 'SIGURG';

/** What the coordinator hears. */
export type RankNews =
  | { kind: 'share'; value: unknown }
  | { kind: 'idle'; report: IdleReport; exitCode: number }
  | { kind: 'busy' }
  | { kind: 'exit'; report: IdleReport }
  | { kind: 'doing'; calls: OpenCall[] }
  | { kind: 'fail'; status: number; message: string }
  | { kind: 'observed'; observation: Observation; isLast: boolean };

export type RankMessage = RankNews | { kind: 'join' };

/** What the coordinator tells every rank at once. */
export type Announcement = { kind: 'shared'; values: unknown[] } | { kind: 'release' };

export type Welcome = Pick<Job, 'hosts' | 'transport' | 'network'>;

/** `taken` answers a second process that joins as the same rank, and `noted` a rank's last words. */
export type Answer =
  Announcement | ({ kind: 'welcome' } & Welcome) | { kind: 'resume' | 'taken' | 'noted' | 'probe' };

/** No send waits and no message is dropped, so sending also works while the process exits. */
export const CONTROL_SOCKET = { sendTimeout: 0, sendHighWaterMark: 0, receiveHighWaterMark: 0, linger: 0 };

export const ROUTER_SOCKET = { ...CONTROL_SOCKET, mandatory: true, backlog: 4096 };

/** Whether that connection still stood. */
export function sendTo(router: Router, connection: Buffer, frame: Buffer): Promise<boolean> {
  return router.send([connection, frame]).then(
    () => true,
    () => false,
  );
}

const packr = new Packr({ useRecords: false, copyBuffers: true });

export function encode(message: object): Buffer {
  return packr.pack(message);
}

export function decode<T>(frame: Buffer): T {
  return packr.unpack(frame) as T;
}

export function hubEndpoint(folder: string): string {
  return `ipc://${folder}/hub`;
}
