// Owns one host's ranks: starts them, relays their output and their news, and ends them.
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Hub } from '../../rank/control/hub.ts';
import { FOLDER_VARIABLE, hubEndpoint } from '../../rank/control/protocol.ts';
import { Reaper } from '../../rank/control/reaper.ts';
import { createSocketFolder } from '../../rank/control/socket-folder.ts';
import { allowedCores, whileBoundTo } from '../../system/affinity.ts';
import { whyNoLibc } from '../../system/libc.ts';
import { log } from '../../system/log.ts';
import type { Ending } from '../../system/spawn.ts';
import { LaunchError, Status, toFailure } from '../errors.ts';
import type { AgentHandle, Order, Plan, PlannedRank, Report } from '../messages.ts';
import { resolveCommand, type Command } from './command.ts';
import { forwardLines } from './lines.ts';
import { startRank, type RankProcess } from './rank-process.ts';

/** Ranks wait in `write` while this much of their output has not been printed. */
const UNPRINTED_LIMIT = 1 << 20;
/** How long the children of ranks that have exited may go on writing. */
const STRAGGLER_MS = 300;
/** Until a Node process has run its preload, SIGUSR1 opens its inspector. */
const PRELOAD_MS = 1000;

const SPAWN_ERRORS: Record<string, string> = {
  ENOENT: 'its interpreter was not found',
  ENOEXEC: 'it is no program for this machine, and has no #! line',
};

export class Agent implements AgentHandle {
  onReport: (report: Report) => void = () => {};
  readonly #ranks: RankProcess[] = [];
  readonly #exits: Promise<void>[] = [];
  readonly #outputs: Promise<void>[] = [];
  #reaper: Reaper | undefined;
  #hub: Hub | undefined;
  #started: Promise<unknown> = Promise.resolve();
  #startedAt = 0;
  #unprinted = 0;
  #stopping = false;

  order(order: Order): void {
    switch (order.kind) {
      case 'start':
        return void this.#run(order.plan);
      case 'announce':
        return this.#hub?.announce(order.announcement);
      case 'input':
        return void this.#started.then(() => this.#feed(order.bytes, order.serial));
      case 'printed':
        return this.#countUnprinted(-order.byteLength);
      case 'signal':
        return this.#signal(order.signal);
      case 'stop':
        this.#stopping = true;
        this.#reaper?.signal(order.signal);
        this.#reaper?.signal('SIGCONT');
        setTimeout(() => this.#reaper?.signal('SIGKILL'), order.killAfterMs);
    }
  }

  async #run(plan: Plan): Promise<void> {
    this.#started = this.#start(plan).catch((error) =>
      this.onReport({ kind: 'failed', failure: toFailure(error) }),
    );
    await this.#started;
    await Promise.all(this.#exits);
    await this.#drainOutput();
    await this.#reaper?.cleanUp();
    this.onReport({ kind: 'finished' });
  }

  async #start(plan: Plan): Promise<void> {
    if (!plan.ranks.length) return;
    checkFileLimit(plan);
    const cores = plan.bindToCores ? coresToBindTo(plan.host) : undefined;
    const folder = createSocketFolder();
    this.#reaper = new Reaper(folder);
    const commands = new Map<number, Command>();
    for (const index of new Set(plan.ranks.map(({ program }) => program))) {
      commands.set(index, await resolveCommand(plan.programs[index], plan, folder));
    }
    if (this.#stopping) return;
    const hostVariables = {
      ...process.env,
      [FOLDER_VARIABLE]: folder,
      TSMPI_SIZE: String(plan.welcome.hosts.length),
      TSMPI_LOCAL_SIZE: String(plan.ranks.length),
      TSMPI_HOST_CORES: cores && String(Math.min(cores.length, availableParallelism())),
      TSMPI_STDERR_TTY: plan.showsProgress ? '1' : undefined,
    };

    for (const [localRank, planned] of plan.ranks.entries()) {
      const command = commands.get(planned.program)!;
      const own = { TSMPI_RANK: String(planned.rank), TSMPI_LOCAL_RANK: String(localRank) };
      const input = !planned.readsInput ? 'ignore' : plan.inheritsInput ? 'inherit' : 'pipe';
      const start = () => startRank(command, { ...hostVariables, ...command.variables, ...own }, input);
      const core = cores?.[localRank % cores.length];
      this.#watch(core ? whileBoundTo(core, start) : start(), planned, plan);
      if (!plan.reportBindings) continue;
      const binding = core ? `is bound to core ${core[0]} (CPU ${core.join(', ')})` : 'is not bound';
      this.onReport({ kind: 'notice', message: `rank ${planned.rank} on ${plan.host} ${binding}` });
    }
    this.#startedAt = performance.now();

    // ZeroMQ loads only now, while the ranks are starting.
    this.#hub = new Hub(plan.welcome, (rank, news) => this.onReport({ kind: 'news', rank, news }));
    this.#hub.bind(hubEndpoint(folder));
  }

  #watch(started: RankProcess, { rank, program }: PlannedRank, plan: Plan): void {
    const { pid, ended } = started;
    log('debug', { rank, host: plan.host, child: pid }, 'started a rank');
    this.#ranks.push(started);
    if (pid) this.#reaper!.add(pid);
    // A rank may leave its input unread.
    started.stdin?.on('error', () => {});

    for (const stream of ['stdout', 'stderr'] as const) {
      const emit = (bytes: Buffer) => {
        this.#countUnprinted(bytes.length);
        this.onReport({ kind: 'output', rank, stream, bytes });
      };
      this.#outputs.push(forwardLines(started[stream], stream === 'stderr' && plan.showsProgress, emit));
    }

    const onEnd = (ending: Ending) => {
      this.#reaper!.forgetIfEmpty(pid!);
      this.onReport({ kind: 'exited', rank, ...ending });
    };
    const onError = ({ code }: NodeJS.ErrnoException) => {
      const status = code === 'ENOENT' ? Status.notFound : Status.notExecutable;
      const cause = SPAWN_ERRORS[code!] ?? code;
      const message = `cannot start ${plan.programs[program].command[0]} on ${plan.host}: ${cause}`;
      this.onReport({ kind: 'failed', failure: { status, message } });
    };
    this.#exits.push(ended.then(onEnd, onError));
  }

  #signal(signal: NodeJS.Signals): void {
    const delayMs = signal === 'SIGUSR1' ? this.#startedAt + PRELOAD_MS - performance.now() : 0;
    if (delayMs > 0) setTimeout(() => this.#signal(signal), delayMs);
    // A rank's children have no reason to expect SIGUSR1 or SIGUSR2, and would die of them.
    else this.#reaper?.signal(signal, signal.startsWith('SIGUSR') ? 'leaders' : 'groups');
  }

  /** The quickest reader sets the pace, so a rank that never reads holds nobody up. */
  #feed(bytes: Buffer | undefined, serial: number): void {
    for (const { stdin } of this.#ranks) {
      if (!bytes) stdin?.end();
      else stdin?.write(bytes, (error) => error || this.onReport({ kind: 'inputTaken', serial }));
    }
  }

  #outputStreams() {
    return this.#ranks.flatMap(({ stdout, stderr }) => [stdout, stderr]);
  }

  #countUnprinted(change: number): void {
    const wasFull = this.#unprinted > UNPRINTED_LIMIT;
    this.#unprinted += change;
    const isFull = this.#unprinted > UNPRINTED_LIMIT;
    if (isFull !== wasFull) for (const stream of this.#outputStreams()) stream[isFull ? 'pause' : 'resume']();
  }

  /** The ranks have exited, but their children may hold the pipes open. */
  async #drainOutput(): Promise<void> {
    const closed = Promise.all(this.#outputs).then(() => true);
    const closesSoon = () => Promise.race([closed, sleep(STRAGGLER_MS, false)]);
    if (await closesSoon()) return;
    this.#reaper?.signal('SIGKILL');
    // What is left is no more than the pipes hold. Only a child that left its group still has them open.
    this.#countUnprinted(-Infinity);
    if (!(await closesSoon())) for (const stream of this.#outputStreams()) stream.destroy();
    await closed;
  }
}

/** ZeroMQ aborts a process that runs out of descriptors. A rank takes three pipes and two connections at most. */
function checkFileLimit({ host, ranks }: Plan): void {
  if (process.platform !== 'linux') return;
  const limit = Number(/^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1]);
  const needed = 64 + 5 * ranks.length;
  if (limit < needed) {
    const problem = `${ranks.length} ranks on ${host} need ${needed} open files, and \`ulimit -n\` is ${limit}`;
    throw new LaunchError(Status.failed, problem);
  }
}

function coresToBindTo(host: string): number[][] {
  const reason = whyNoLibc();
  if (reason) throw new LaunchError(Status.failed, `cannot bind ranks to cores on ${host}: ${reason}`);
  return allowedCores();
}
