import { Communicator } from '../comm/communicator.ts';
import { Engine } from '../comm/engine/engine.ts';
import { Group, openMailboxes } from '../comm/group.ts';
import { connectPeers } from './connect-peers.ts';
import { connectJob } from './control/connect.ts';
import { Life } from './life.ts';
import { SIMULATION_VARIABLE } from './simulation/protocol.ts';
import type { Joined } from './study.ts';
import { TRACE_VARIABLE } from './trace/batch.ts';

let world: Promise<Communicator> | undefined;

/** Joins the job, and gives the communicator of all its ranks. Without a launcher, that is this one alone. */
export function init(): Promise<Communicator> {
  const isStudied = process.env[SIMULATION_VARIABLE] || process.env[TRACE_VARIABLE];
  return (world ??= isStudied ? joinStudied() : join(false).then((joined) => joined.world));
}

async function joinStudied(): Promise<Communicator> {
  // The virtual clock sees the code after an `await` only if some hook was on when that began.
  if (process.env[SIMULATION_VARIABLE])
    process
      .getBuiltinModule('async_hooks')
      .createHook({ init() {} })
      .enable();
  return (await import('./study.ts')).study(() => join(true));
}

async function join(isStudied: boolean): Promise<Joined> {
  const job = await connectJob();
  const engine = new Engine(job);
  const mailboxes = openMailboxes(engine);
  const sockets = await connectPeers(job, engine, isStudied);
  const contexts = engine.peers.map(() => mailboxes.direct.context);
  const group = new Group(engine, engine.peers, contexts, mailboxes, 'the world');
  new Life(job, engine, sockets);
  return { job, engine, world: new Communicator(group) };
}
