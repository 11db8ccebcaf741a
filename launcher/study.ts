// The launcher's part in a job that is traced, simulated or both. No other job loads it.
import { closeSync, existsSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { extname } from 'node:path';
import type { Observation } from '../rank/control/job.ts';
import type { Failure } from '../rank/control/verdict.ts';
import { SIMULATION_VARIABLE } from '../rank/simulation/protocol.ts';
import { TRACE_VARIABLE } from '../rank/trace/batch.ts';
import { LaunchError, Status, usageError } from './errors.ts';
import type { Request } from './options/request.ts';
import { Simulation } from './simulation/simulation.ts';
import { Collector } from './trace/collector.ts';
import { report } from './trace/report.ts';
import { traceEvents } from './trace/trace-events.ts';
import { counted } from './units.ts';

export class Study {
  readonly simulation: Simulation | undefined;
  readonly #request: Request;
  #collector: Collector | undefined;
  #hostCount = 0;

  /** Refuses bad options before anything starts, and adds the ranks' variables to `request`. */
  constructor(request: Request) {
    const { flags, programs } = request;
    this.#request = request;
    if (flags.trace !== undefined) checkTraceFile(flags.trace);
    if (Object.keys(flags).some((name) => name.startsWith('sim-'))) this.simulation = new Simulation(request);
    for (const { variables } of programs) {
      variables[TRACE_VARIABLE] = flags.trace === undefined ? '' : '1';
      variables[SIMULATION_VARIABLE] = this.simulation ? JSON.stringify(this.simulation.settings) : '';
    }
  }

  begin(placement: string[][], fail: (failure: Failure) => void): void {
    const { flags, programs } = this.#request;
    const ranks = placement.flatMap((hosts, i) =>
      hosts.map((host) => ({ host, program: programs[i].command[0] })),
    );
    this.#hostCount = new Set(placement.flat()).size;
    if (flags.trace !== undefined) this.#collector = new Collector(ranks);
    this.simulation?.begin(fail);
  }

  hear(rank: number, observation: Observation): void {
    if ('batch' in observation) this.#collector?.add(rank, observation.batch);
    else this.simulation?.scheduler.hear(rank, observation.status);
  }

  /** Writes the trace, and gives the lines for the user. */
  end(failure: Failure | undefined): string[] {
    const lines = this.simulation?.summary(failure !== undefined) ?? [];
    const { flags, programs } = this.#request;
    if (!this.#collector) return lines;
    const trace = this.#collector.finish(this.simulation?.scheduler.runTime());
    const title = programs.map(({ command }) => command.join(' ')).join(' : ');
    const facts = {
      Job: `${counted(trace.ranks.length, 'rank')} on ${counted(this.#hostCount, 'host')}`,
      ...(this.simulation && { Simulated: this.simulation.description }),
      ...(failure && { Failed: `with status ${failure.status}: ${failure.message}` }),
    };
    const file = flags.trace!;
    try {
      writeFileSync(
        file,
        isReport(file) ? report(trace, title, facts) : traceEvents(trace, { Program: title, ...facts }),
      );
    } catch (error) {
      const message = `cannot write the trace: ${(error as Error).message}`;
      if (!failure) throw new LaunchError(Status.failed, message);
      lines.push(message);
    }
    return lines;
  }
}

function isReport(file: string): boolean {
  return /^\.html?$/i.test(extname(file));
}

/** A long job should not find out at its end. An earlier trace stays until this one is ready. */
function checkTraceFile(file: string): void {
  if (!isReport(file) && extname(file).toLowerCase() !== '.json') {
    throw usageError(`--trace needs a file name that ends in .json or .html, not '${file}'`);
  }
  const isNew = !existsSync(file);
  try {
    closeSync(openSync(file, 'a'));
    if (isNew) rmSync(file);
  } catch (error) {
    throw usageError(`--trace cannot write its file: ${(error as Error).message}`);
  }
}
