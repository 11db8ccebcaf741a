// A simulated cluster: an agent for each virtual host, all on this machine, and the scheduler between them.
import { createServer, type Socket } from 'node:net';
import { Reaper } from '../../rank/control/reaper.ts';
import { createSocketFolder } from '../../rank/control/socket-folder.ts';
import type { Failure } from '../../rank/control/verdict.ts';
import type { Settings } from '../../rank/simulation/protocol.ts';
import { Agent } from '../agent/agent.ts';
import type { Cluster } from '../cluster.ts';
import { Status } from '../errors.ts';
import type { Request } from '../options/request.ts';
import { counted, formatSeconds } from '../units.ts';
import { readModel } from './model.ts';
import { watchOverrun } from './overrun.ts';
import { Scheduler } from './scheduler.ts';

export class Simulation {
  readonly cluster: Cluster;
  readonly settings: Settings;
  readonly scheduler: Scheduler;
  readonly description: string;
  readonly #ranks: { socket: Socket; pid: number }[] = [];
  #fail: (failure: Failure) => void = () => {};

  constructor(request: Request) {
    const model = readModel(request);
    const { placement, kills, slowdowns } = model;
    const folder = createSocketFolder();
    const reaper = new Reaper(folder);
    request.flags = { ...request.flags, transport: 'zmq' };
    this.description = model.description;
    this.settings = { socket: `${folder}/scheduler`, kills, slowdowns };
    this.cluster = {
      placement,
      hosts: new Map([...new Set(placement.flat())].map((host) => [host, { agent: new Agent() }])),
      sharesFolder: true,
      close: () => reaper.cleanUp(),
    };
    this.scheduler = new Scheduler(model, {
      grant: (rank, grant) => this.#ranks[rank].socket.write(`${JSON.stringify(grant)}\n`),
      kill: (rank) => this.#ranks[rank].socket.readable && process.kill(this.#ranks[rank].pid, 'SIGKILL'),
      fail: (message) => this.#fail({ status: Status.failed, message }),
    });
  }

  begin(fail: (failure: Failure) => void): void {
    this.#fail = fail;
    const server = createServer((socket) => {
      // The agent reports a rank that has died.
      socket.on('error', () => {});
      socket.once('data', (hello) => {
        const [rank, pid] = JSON.parse(hello.toString()) as number[];
        this.#ranks[rank] = { socket, pid };
        for (const kill of this.settings.kills) {
          if (kill.rank === rank) watchOverrun(this.scheduler, rank, pid, kill.time);
        }
        this.scheduler.join(rank);
      });
    });
    server.listen({ path: this.settings.socket, backlog: 4096 });
  }

  summary(hasFailed: boolean): string[] {
    const { ranks } = this.scheduler;
    const seconds = this.scheduler.runTime();
    if (hasFailed) return [`the simulation (${this.description}) stopped at ${formatSeconds(seconds)}`];
    const computing = ranks.reduce((sum, rank) => sum + rank.computing, 0) / ranks.length;
    const split = `${formatSeconds(computing)} computing, ${formatSeconds(Math.max(0, seconds - computing))} waiting`;
    const cluster = `mean of ${counted(ranks.length, 'rank')} on ${counted(this.cluster.hosts.size, 'virtual host')}; ${this.description}`;
    return [`predicted run time ${formatSeconds(seconds)}: ${split} (${cluster})`];
  }
}
