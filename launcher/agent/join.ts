// An agent in a process of its own: it joins a launcher on another host, and does not outlive it.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { availableParallelism, hostname } from 'node:os';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { decode, encode } from '../../rank/control/protocol.ts';
import { reach } from '../../rank/control/route.ts';
import { SILENCE_LIMIT_MS } from '../../system/zeromq.ts';
import { LaunchError, Status, statusOfSignal, usageError } from '../errors.ts';
import { readKeyFile } from '../hosts/key-file.ts';
import type { Hello, Invitation, RemoteOrder, Report } from '../messages.ts';
import type { Request } from '../options/request.ts';
import { JOIN_SECONDS, readAddress, type Flags } from '../options/table.ts';
import { version } from '../package.ts';
import { Agent } from './agent.ts';

const KILL_AFTER_MS = 500;

/** From the launcher that started this agent. The address from which it did so is the likeliest way back. */
async function readInvitation(onInputClosed: () => void): Promise<Invitation> {
  const lines = createInterface({ input: process.stdin }).on('close', onInputClosed);
  const invitation = JSON.parse(((await once(lines, 'line')) as string[])[0]) as Invitation;
  const { SSH_CONNECTION, SLURM_LAUNCH_NODE_IPADDR, SLURMD_NODENAME } = process.env;
  const origin = invitation.host ? SSH_CONNECTION?.split(' ')[0] : SLURM_LAUNCH_NODE_IPADDR;
  invitation.addresses.sort((a, b) => Number(b === origin) - Number(a === origin));
  return { host: SLURMD_NODENAME, ...invitation };
}

async function invitationFromFlags(
  { join = '', 'key-file': keyFile }: Flags,
  limitMs: number,
): Promise<Invitation> {
  const { host, port } = readAddress('--join', join);
  if (!host || !keyFile) throw usageError('an agent needs --join HOST:PORT and --key-file');
  // The launcher may not have made the key yet.
  for (const end = performance.now() + limitMs; !existsSync(keyFile); await sleep(50)) {
    if (performance.now() > end)
      throw new LaunchError(Status.failed, `the key file ${keyFile} never appeared`);
  }
  return { addresses: [host], port, keys: readKeyFile(keyFile) };
}

/** Gives the job's status. */
export async function serveAsAgent({ flags, programs }: Request): Promise<number> {
  if (programs[0].command.length) throw usageError('an agent takes no program: its launcher names it');
  const invited = flags.join === '-';
  const limitMs = invited ? SILENCE_LIMIT_MS : (flags['join-timeout'] ?? JOIN_SECONDS) * 1000;
  let onInputClosed: () => void = () => process.exit(Status.failed);
  const invitation = await (invited
    ? readInvitation(() => onInputClosed())
    : invitationFromFlags(flags, limitMs));
  const { addresses, port, keys, host = hostname() } = invitation;
  const { socket, route } = await reach(addresses, port, keys, limitMs).catch(({ message }: Error) => {
    throw new LaunchError(Status.failed, `${host} cannot join the launcher: ${message}`);
  });
  const send = (message: Hello | Report) => socket.closed || void socket.send(encode(message));

  const agent = new Agent();
  let ranksGone = Promise.resolve();
  const start = () => {
    ranksGone = new Promise((resolve) => {
      agent.onReport = (report) => {
        send(report);
        if (report.kind === 'finished') resolve();
      };
    });
  };
  const stopRanks = () => agent.order({ kind: 'stop', signal: 'SIGTERM', killAfterMs: KILL_AFTER_MS });

  const ending = await new Promise<{ status: number; message?: string }>((end) => {
    const lose = () => end({ status: Status.failed, message: `${host} lost its connection to the launcher` });
    // The launcher's last order may still be queued behind this event.
    socket.events.on('disconnect', () => setTimeout(lose, 50));
    onInputClosed = lose;
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
      process.on(signal, () => {
        const failure = {
          status: statusOfSignal(signal),
          message: `the agent on ${host} was ended by ${signal}`,
        };
        send({ kind: 'failed', failure });
        setTimeout(() => end(failure), 2 * KILL_AFTER_MS);
      });
    }
    send({ kind: 'hello', version: version(), host, slots: flags.slots ?? availableParallelism(), route });
    void (async () => {
      for await (const [frame] of socket) {
        const order = decode<RemoteOrder>(frame);
        if (order.kind === 'start') start();
        if (order.kind === 'dismiss') end(order);
        else if (order.kind !== 'probe') agent.order(order);
      }
    })();
  });

  socket.close();
  // Nobody will confirm any more output.
  agent.order({ kind: 'printed', byteLength: Infinity });
  stopRanks();
  await ranksGone;
  if (ending.message) throw new LaunchError(ending.status, ending.message);
  // ssh and srun would report any other status as a failure of their own.
  return invited ? 0 : ending.status;
}
