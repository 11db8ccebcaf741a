// What the launcher and its agents, one on each host, say to each other.
import type { Announcement, RankNews, Welcome } from '../rank/control/protocol.ts';
import type { Route } from '../rank/control/route.ts';
import type { Failure } from '../rank/control/verdict.ts';
import type { Keys } from '../system/zeromq.ts';

export type StreamName = 'stdout' | 'stderr';

/** One part of the command line between colons. */
export interface Program {
  /** The program as typed, then its arguments. */
  command: string[];
  /** The working folder, as typed. */
  folder: string;
  variables: Record<string, string>;
}

export interface PlannedRank {
  rank: number;
  /** An index into `programs`. */
  program: number;
  readsInput: boolean;
}

/** One host's part of the job. */
export interface Plan {
  host: string;
  /** Where relative paths start on a host that has this folder. Elsewhere they start at the agent's own. */
  launcherFolder: string | undefined;
  programs: Program[];
  ranks: PlannedRank[];
  welcome: Welcome;
  bindToCores: boolean;
  reportBindings: boolean;
  /** Whether the launcher's stderr is a terminal, where `\r` redraws a line. */
  showsProgress: boolean;
  /** Whether the rank that reads the launcher's input is given that descriptor itself. */
  inheritsInput: boolean;
}

export type Order =
  | { kind: 'start'; plan: Plan }
  | { kind: 'announce'; announcement: Announcement }
  /** No bytes means the end of the input. */
  | { kind: 'input'; bytes?: Buffer; serial: number }
  | { kind: 'printed'; byteLength: number }
  | { kind: 'signal'; signal: NodeJS.Signals }
  | { kind: 'stop'; signal: NodeJS.Signals; killAfterMs: number };

export type Report =
  | { kind: 'news'; rank: number; news: RankNews }
  | { kind: 'output'; rank: number; stream: StreamName; bytes: Buffer }
  | { kind: 'inputTaken'; serial: number }
  | { kind: 'exited'; rank: number; status: number; signal?: NodeJS.Signals }
  | { kind: 'notice'; message: string }
  | { kind: 'failed'; failure: Failure }
  /** The host's ranks are gone and all their output is sent. An agent that is lost also counts as finished. */
  | { kind: 'finished' };

/** The launcher's handle on an agent, in this process or on another host. */
export interface AgentHandle {
  order(order: Order): void;
  onReport: (report: Report) => void;
}

/** What an agent that the launcher starts reads from its input, where no process list shows it. */
export interface Invitation {
  addresses: string[];
  port: number;
  keys: Keys;
  /** Absent when one invitation goes to every node of a Slurm step. */
  host?: string;
}

/** An agent's first message. Its shape is the same in every version, so that a mismatch can be reported. */
export interface Hello {
  kind: 'hello';
  version: string;
  host: string;
  slots: number;
  route: Route;
}

/** Between hosts only: a probe finds out whether the connection still stands, and `dismiss` ends the agent. */
export type RemoteOrder = Order | { kind: 'probe' } | { kind: 'dismiss'; status: number; message?: string };
