// A composite collective, such as a sort, is made of other calls. It runs on a group of its own, so that its
// steps cannot mix with the collectives that the program starts meanwhile.
import type { Communicator } from '../communicator.ts';
import type { Group } from '../group.ts';
import { Collective } from './call.ts';
import { Shape, type CollectiveName } from './signature.ts';

/** Runs `body` on a private communicator, once all ranks have called with the same `terms`. */
export type Composite = <T>(
  name: CollectiveName,
  terms: () => string,
  body: (comm: Communicator, group: Group) => Promise<T>,
) => Promise<T>;

export async function runComposite<T>(
  name: CollectiveName,
  group: Group,
  body: () => Promise<T>,
): Promise<T> {
  let result: T;
  try {
    result = await body();
  } catch (error) {
    // As its next step, a failed call: the job ends only if another rank goes on without this one.
    new Collective(group, Shape[name]).onError(error);
    throw error;
  }
  group.engine.closeMailbox(group.mailboxes.direct);
  group.engine.closeMailbox(group.mailboxes.collective);
  return result;
}
