// What a rank needs from the job around it, however that job was started.
import type { Status } from '../simulation/protocol.ts';
import type { Batch } from '../trace/batch.ts';

/** What the launcher is told in a simulated or traced job. */
export type Observation = { status: Status } | { batch: Batch };

/** How ranks reach each other between hosts. */
export interface Network {
  /** The address of this host that the others can reach. */
  address: string;
  /** The job's CURVE key pair. Both halves are secret. */
  publicKey: string;
  secretKey: string;
}

/** A call that a rank is waiting in. */
export interface OpenCall {
  /** Such as `recv (tag 3)` or `allreduce`. */
  call: string;
  /** The world ranks that it waits for; empty when any will do. */
  peers: number[];
}

/** The state of a rank whose program cannot go on by itself. */
export interface IdleReport {
  /** None when the program is done. */
  calls: OpenCall[];
  /** Messages sent to and received from each world rank, so that a report cannot overtake data. */
  sent: number[];
  received: number[];
  /** Mistakes, as sentences, that fail the job if it comes to rest like this. */
  mistakes: string[];
}

export interface Job {
  readonly rank: number;
  readonly size: number;
  /** The name of each rank's host. */
  readonly hosts: readonly string[];
  readonly transport: 'auto' | 'zmq';
  /** A private folder for this host's ipc sockets, with a path of at most 80 bytes. Empty in a world of one. */
  readonly socketFolder: string;
  /** Absent when the job has one host. */
  readonly network: Network | undefined;
  /** Set by the rank: asked for when the job times out. */
  openCalls: () => OpenCall[];

  /** Every rank's value, in rank order. All ranks call this the same number of times, during `init`. */
  share<T>(value: T): Promise<T[]>;

  /**
   * Reports that the event loop is empty, and keeps it alive until the answer. That is 'release' once every
   * rank is done and the counts agree, and 'resume' after `busy`. If the job comes to rest with a call open
   * or a mistake, it fails instead. Nothing else in a job keeps the event loop alive after `share`.
   */
  idle(report: IdleReport): Promise<'release' | 'resume'>;

  /** Withdraws the last `idle`, because a message has arrived. */
  busy(): void;

  /**
   * As `idle`, from the process's 'exit' event: blocks until the job's release, so that what this rank sent
   * can still be delivered. It will take no more messages, so `received` is not checked.
   */
  exit(report: IdleReport): void;

  /** `isLast` blocks until the launcher's side has it, for a process that is exiting. */
  observe(observation: Observation, isLast: boolean): void;

  /** Ends the whole job with that status, printing `message` once however many ranks fail. */
  fail(status: number, message: string): never;
}
