// A composite collective, such as a sort, is made of other calls. It runs on a group of its own, so that its
// steps cannot mix with the collectives that the program starts meanwhile.
import type { Communicator } from '../communicator.ts';
import type { Steps } from '../engine/request.ts';
import { Group, openMailboxes, type Mailboxes } from '../group.ts';
import { Collective } from './call.ts';
import { Shape, type CollectiveName } from './signature.ts';
import { meet } from './split.ts';

type Body<T> = (comm: Communicator, group: Group) => Promise<T>;

interface Inner {
  readonly comm: Communicator;
  readonly group: Group;
}

/** One communicator's composite calls. They take turns on one private group, bar `map`, which may last. */
export class Composites {
  private readonly outer: Group;
  private readonly create: (group: Group) => Communicator;
  private mailboxes: Mailboxes | undefined = undefined;
  private shared: Inner | undefined = undefined;
  private lastTurn: Promise<unknown> | undefined = undefined;

  constructor(outer: Group, create: (group: Group) => Communicator) {
    this.outer = outer;
    this.create = create;
  }

  /** Runs `body` once all ranks have called with the same `terms`. */
  async run<T>(name: CollectiveName, terms: () => string, body: Body<T>): Promise<T> {
    const { outer } = this;
    const call = new Collective(outer, Shape[name]);
    const met = outer.run(call, this.meet(call, terms, name !== 'map'));
    if (name === 'map') return runBody(name, await met, body);
    const before = this.lastTurn;
    const outcome = met.then(async (inner) => (await before, runBody(name, inner, body)));
    const awaitBefore = (): unknown => before;
    this.lastTurn = outcome.then(() => {}, awaitBefore);
    return outcome;
  }

  private *meet(call: Collective, terms: () => string, isShared: boolean): Steps<Inner> {
    const { engine, peers, label } = this.outer;
    const text = terms();
    const mailboxes = isShared ? (this.mailboxes ??= openMailboxes(engine)) : openMailboxes(engine);
    const cards = yield* meet(call, text, [mailboxes.direct.context]);
    if (isShared && this.shared) return this.shared;
    const steps = isShared ? 'sorts and shared arrays' : 'a map';
    const group = new Group(engine, peers, cards.flat(), mailboxes, `the steps of ${steps} on ${label}`);
    const inner = { comm: this.create(group), group };
    return isShared ? (this.shared = inner) : inner;
  }
}

async function runBody<T>(name: CollectiveName, { comm, group }: Inner, body: Body<T>): Promise<T> {
  try {
    return await body(comm, group);
  } catch (error) {
    // As its next step, a failed call: the job ends only if another rank goes on without this one.
    new Collective(group, Shape[name]).onError(error);
    throw error;
  }
}
