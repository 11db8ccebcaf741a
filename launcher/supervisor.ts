// Runs a job on its agents and decides its exit status. The first failure is the cause; later ones are its effects.
import { setTimeout as sleep } from 'node:timers/promises';
import { Coordinator } from '../rank/control/coordinator.ts';
import { STATUS_SIGNAL } from '../rank/control/protocol.ts';
import { nameRank, nameRanks, type Failure } from '../rank/control/verdict.ts';
import type { Cluster } from './cluster.ts';
import { Status, statusOfSignal } from './errors.ts';
import { Input } from './input.ts';
import type { AgentHandle, Order, Plan, Report } from './messages.ts';
import type { Request } from './options/request.ts';
import { cannotWrite, Output } from './output.ts';
import { makePlans } from './plans.ts';
import type { Study } from './study.ts';

const KILL_AFTER_FAILURE_MS = 500;
const KILL_AFTER_SIGNAL_MS = 2000;
/** How long ranks have to say what they are doing, when the job times out. */
const STATUS_MS = 250;

export class Supervisor {
  readonly #request: Request;
  readonly #hosts: string[];
  readonly #plans: Map<AgentHandle, Plan>;
  readonly #running: Set<AgentHandle>;
  readonly #coordinator: Coordinator;
  readonly #output: Output;
  readonly #study: Study | undefined;
  #input: Input | undefined;
  #failure: Failure | undefined;
  #signalled = false;
  #onFinished = () => {};
  #giveUpOnOutput = () => {};

  constructor(request: Request, cluster: Cluster, study?: Study) {
    this.#study = study;
    study?.begin(cluster.placement, (failure) => this.#fail(failure));
    this.#request = request;
    this.#hosts = cluster.placement.flat();
    this.#plans = new Map(
      makePlans(request, cluster).map((plan) => [cluster.hosts.get(plan.host)!.agent, plan]),
    );
    this.#running = new Set(this.#plans.keys());
    this.#coordinator = new Coordinator(this.#hosts, {
      announce: (announcement) => this.#order({ kind: 'announce', announcement }),
      fail: (failure) => this.#fail(failure),
    });
    this.#output = new Output(request.flags);
    this.#output.route(this.#hosts);
    this.#output.onError = (error) =>
      this.#fail(
        error.code === 'EPIPE' ? { status: statusOfSignal('SIGPIPE'), message: '' } : cannotWrite(error),
      );
  }

  /** The job's exit status, once its processes are gone and its output is written. */
  async run(): Promise<number> {
    const { timeout, 'display-map': displayMap } = this.#request.flags;
    const finished = new Promise<void>((resolve) => (this.#onFinished = resolve));
    const impatient = new Promise<void>((resolve) => (this.#giveUpOnOutput = resolve));
    this.#forwardSignals();
    if (timeout) setTimeout(() => void this.#timeOut(timeout), timeout * 1000);

    for (const [agent, plan] of this.#plans) {
      const ranks = plan.ranks.map(({ rank }) => rank);
      if (displayMap) this.#output.notice(`${plan.host}: ${ranks.length ? nameRanks(ranks) : 'no ranks'}`);
      agent.onReport = (report) => this.#hear(agent, report);
      agent.order({ kind: 'start', plan });
    }
    const readers = [...this.#plans].filter(
      ([, { inheritsInput, ranks }]) => !inheritsInput && ranks.some(({ readsInput }) => readsInput),
    );
    if (readers.length) this.#input = new Input(readers.map(([agent]) => agent));

    await finished;
    if (this.#failure?.message) this.#output.notice(this.#failure.message);
    for (const line of this.#study?.end(this.#failure) ?? []) this.#output.notice(line);
    await Promise.race([this.#output.drained(), impatient.then(() => sleep(KILL_AFTER_FAILURE_MS))]);
    return this.#failure?.status ?? 0;
  }

  #order(order: Order): void {
    for (const agent of this.#running) agent.order(order);
  }

  #hear(agent: AgentHandle, report: Report): void {
    switch (report.kind) {
      case 'news':
        if (report.news.kind === 'observed') return this.#study?.hear(report.rank, report.news.observation);
        return this.#coordinator.hear(report.rank, report.news);
      case 'output': {
        const printed = () => agent.order({ kind: 'printed', byteLength: report.bytes.length });
        return this.#output.print(report.rank, report.stream, report.bytes, printed);
      }
      case 'inputTaken':
        return this.#input?.taken(report.serial);
      case 'exited': {
        const { rank, status, signal } = report;
        if (status === 0) return this.#coordinator.gone(rank);
        const cause = signal ? `was killed by ${signal}` : `exited with status ${status}`;
        return this.#fail({ status, message: `${nameRank(rank, this.#hosts)} ${cause}` });
      }
      case 'notice':
        return this.#output.notice(report.message);
      case 'failed':
        return this.#fail(report.failure);
      case 'finished':
        this.#running.delete(agent);
        if (!this.#running.size) this.#onFinished();
    }
  }

  #fail(failure: Failure): void {
    if (this.#failure) return;
    this.#failure = failure;
    this.#order({ kind: 'stop', signal: 'SIGTERM', killAfterMs: KILL_AFTER_FAILURE_MS });
  }

  async #timeOut(seconds: number): Promise<void> {
    if (!this.#running.size) return;
    this.#order({ kind: 'signal', signal: STATUS_SIGNAL });
    await sleep(STATUS_MS);
    const lines = [`the job timed out after ${seconds} s`, ...this.#coordinator.describe()];
    if (this.#running.size) this.#fail({ status: Status.timeout, message: lines.join('\n') });
  }

  #forwardSignals(): void {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const) {
      process.on(signal, () => {
        this.#failure ??= { status: statusOfSignal(signal), message: `the job was ended by ${signal}` };
        this.#order({ kind: 'stop', signal, killAfterMs: this.#signalled ? 0 : KILL_AFTER_SIGNAL_MS });
        this.#signalled = true;
        this.#giveUpOnOutput();
      });
    }
    for (const signal of ['SIGUSR1', 'SIGUSR2', 'SIGCONT'] as const) {
      process.on(signal, () => this.#order({ kind: 'signal', signal }));
    }
    // The terminal stops only its foreground group, which the ranks are not in.
    process.on('SIGTSTP', () => {
      this.#order({ kind: 'signal', signal: 'SIGSTOP' });
      setTimeout(() => process.kill(process.pid, 'SIGSTOP'), 20);
    });
  }
}
