// The launcher's end of its connections to agents on other hosts.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Router } from 'zeromq';
import { decode, encode, ROUTER_SOCKET, sendTo } from '../../rank/control/protocol.ts';
import { portOf } from '../../rank/control/route.ts';
import { bindSocket, zeromq, type Keys } from '../../system/zeromq.ts';
import { LaunchError, Status } from '../errors.ts';
import type { AgentHandle, Hello, RemoteOrder, Report } from '../messages.ts';

const PROBE_INTERVAL_MS = 250;
/** How long the last messages may take to leave. */
const FAREWELL_MS = 500;

export class RemoteAgent implements AgentHandle {
  onReport: (report: Report) => void = () => {};
  readonly hello: Hello;
  readonly #send: (frame: Buffer) => Promise<boolean>;
  #started = false;
  #finished = false;

  constructor(hello: Hello, send: (frame: Buffer) => Promise<boolean>) {
    this.hello = hello;
    this.#send = send;
  }

  order(order: RemoteOrder): void {
    this.#started ||= order.kind === 'start';
    void this.#send(encode(order)).then((sent) => sent || this.#lose());
  }

  hear(report: Report): void {
    this.#finished ||= report.kind === 'finished';
    this.onReport(report);
  }

  #lose(): void {
    if (this.#finished || !this.#started) return;
    const message = `lost host ${this.hello.host}: it or its agent died, or the connection to it broke`;
    this.hear({ kind: 'failed', failure: { status: Status.failed, message } });
    this.hear({ kind: 'finished' });
  }
}

export class AgentServer {
  onAgent: (agent: RemoteAgent) => void = () => {};
  readonly port: number;
  /** Connections that did not prove that they had the key. */
  refused = 0;
  readonly #socket: Router;
  /** By connection. One that breaks is never resumed, since messages may have gone with it. */
  readonly #agents = new Map<string, RemoteAgent>();

  constructor(address: string, port: number | '*', keys: Keys) {
    this.#socket = new (zeromq().Router)(ROUTER_SOCKET);
    this.#socket.events.on('handshake:error:protocol', () => this.refused++);
    try {
      this.port = portOf(bindSocket(this.#socket, `tcp://${address}:${port}`, keys));
    } catch (error) {
      throw new LaunchError(
        Status.failed,
        `cannot listen on ${address}:${port}: ${(error as Error).message}`,
      );
    }
    setInterval(() => this.#orderAll({ kind: 'probe' }), PROBE_INTERVAL_MS);
    void this.#serve();
  }

  /** Resolves once the agents have hung up, or have had time to. */
  async dismissAll(status: number, message?: string): Promise<void> {
    this.#orderAll({ kind: 'dismiss', status, message });
    const connections = [...this.#agents.keys()].map((id) => Buffer.from(id, 'hex'));
    for (const end = performance.now() + FAREWELL_MS; performance.now() < end; await sleep(5)) {
      const probes = connections.map((connection) =>
        sendTo(this.#socket, connection, encode({ kind: 'probe' })),
      );
      if (!(await Promise.all(probes)).includes(true)) return;
    }
  }

  #orderAll(order: RemoteOrder): void {
    for (const agent of this.#agents.values()) agent.order(order);
  }

  async #serve(): Promise<void> {
    for await (const [connection, frame] of this.#socket) {
      const message = decode<Hello | Report>(frame);
      const id = connection.toString('hex');
      if (message.kind === 'hello') {
        const agent = new RemoteAgent(message, (order) => sendTo(this.#socket, connection, order));
        this.#agents.set(id, agent);
        this.onAgent(agent);
      } else {
        this.#agents.get(id)?.hear(message);
      }
    }
  }
}
