// How the ranks of a simulated job and the launcher's scheduler talk. Times are virtual seconds.

/** Holds the ranks' `Settings` as JSON. */
export const SIMULATION_VARIABLE = 'TSMPI_SIMULATION';

export interface Settings {
  /** Where a rank writes its number and its process id, and then reads a `Grant` from each line. */
  socket: string;
  slowdowns: { rank: number; time: number; factor: number }[];
  kills: { rank: number; time: number }[];
}

/** The frames that a rank has sent, and its word that it will stamp no other before `clock`. */
export interface Status {
  sends: [time: number, dest: number, bytes: number][];
  clock: number;
  /** 'blocked' lasts until the next grant, and 'dead' for good. A 'done' rank still serves its peers. */
  state: 'running' | 'blocked' | 'done' | 'dead';
  /** How many grants it has acted on. */
  grants: number;
  /** When its program last ran, and for how long in all it has computed. */
  programTime: number;
  computing: number;
}

/** The next frame from `source` has arrived at `time`. A rank's first grant starts it, and has no frame. */
export type Grant = [time: number, source: number];
