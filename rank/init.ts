import { Communicator } from '../comm/communicator.ts';
import { Engine } from '../comm/engine/engine.ts';
import { Group, openMailboxes } from '../comm/group.ts';
import { connectPeers } from './connect-peers.ts';
import { connectJob } from './control/connect.ts';
import { Life } from './life.ts';

let world: Promise<Communicator> | undefined;

/** Joins the job, and gives the communicator of all its ranks. Without a launcher, that is this one alone. */
export function init(): Promise<Communicator> {
  return (world ??= join());
}

async function join(): Promise<Communicator> {
  const job = await connectJob();
  const engine = new Engine(job);
  const mailboxes = openMailboxes(engine);
  const sockets = await connectPeers(job, engine);
  const contexts = engine.peers.map(() => mailboxes.direct.context);
  const group = new Group(engine, engine.peers, contexts, mailboxes, 'the world');
  new Life(job, engine, sockets);
  return new Communicator(group);
}
