import type { TypedArray } from '../../system/typed-array.ts';
import { Kind, type Signature } from '../engine/frame.ts';
import type { Call } from '../engine/progress.ts';
import { DONE, Receive, type Request, type Verifier } from '../engine/request.ts';
import type { Link } from '../express/link.ts';
import type { Group } from '../group.ts';
import type { Operand } from '../reduction/operand.ts';
import type { Team } from '../team.ts';
import { NOTHING, pack, type Parcel } from '../values/parcel.ts';
import { messageOf, traceOf } from '../values/show.ts';
import { describeSignature, isSame, nameOf, NO_ROOT, operandShape } from './signature.ts';

const Stage = { Checking: 0, Exchanging: 1, Ended: 2 } as const;

/**
 * One rank's call of a collective. An error before `begin` rejects the call, and ends the job only if another
 * rank goes through with it. After `end` it only rejects. In between, the others could never finish.
 */
export class Collective implements Call, Signature, Verifier {
  readonly group: Group;
  readonly sequence: number;
  shape: number;
  root = NO_ROOT;
  length = 0;
  private stage: number = Stage.Checking;
  /** Whether the express path has begun it, and whether that has sent all its messages. */
  isExpress = false;
  hasSent = false;
  /** The caller's plain value, if the express path has encoded it in vain. */
  encoded: Parcel | undefined = undefined;
  private failure: string | undefined = undefined;

  constructor(group: Group, shape: number) {
    this.group = group;
    this.shape = shape;
    this.sequence = group.log.nextSequence();
  }

  get name(): string {
    return nameOf(this.shape);
  }

  get spinsAtOnce(): boolean {
    return true;
  }

  get isCancellable(): boolean {
    return false;
  }

  get hasEnded(): boolean {
    return this.stage === Stage.Ended;
  }

  describe(): string {
    return this.failure === undefined
      ? describeSignature(this)
      : `${this.name}, which failed (${this.failure})`;
  }

  /** Checks the caller's `root`, and makes it part of the signature. */
  rootedAt(root: unknown = 0): number {
    this.group.checkRank(root, 'root');
    return (this.root = root);
  }

  begin(operand?: Operand): void {
    if (operand !== undefined) {
      this.shape |= operandShape(operand.code, operand.type);
      this.length = operand.length;
    }
    this.stage = Stage.Exchanging;
    this.group.log.record(this);
  }

  beginExpress(): void {
    this.isExpress = this.hasSent = true;
    this.begin();
  }

  pack(data: unknown): Parcel {
    const parcel = this.encoded ?? pack(data);
    this.encoded = undefined;
    return parcel;
  }

  end(): void {
    this.stage = Stage.Ended;
  }

  send(rank: number, parcel: Parcel): Request {
    if (this.hasSent) return DONE;
    const { engine, peers, contexts } = this.group;
    return engine.send(peers[rank], contexts[rank] + 1, this.sequence, this, parcel);
  }

  /** Pairwise: N − 1 messages. Gives those that must be waited for, if any. */
  sendToOthers(team: Team, parcel: Parcel): Request[] | undefined {
    let open: Request[] | undefined;
    for (let step = 1; step < team.size; step++) {
      const sent = this.send(team.rankAfter(step), parcel);
      if (sent !== DONE) (open ??= []).push(sent);
    }
    return open;
  }

  /** The message goes to `into` from element `at` if it fits there, and otherwise to a new array. */
  receive(rank: number, into?: TypedArray, at = 0): Receive {
    const { engine, peers, mailboxes } = this.group;
    const peer = peers[rank];
    return engine.receive(mailboxes.collective, new Receive(peer, peer.rank, this.sequence, into, at, this));
  }

  /** The link to a rank, if this call's next message from there is at its head or comes in a moment. */
  find(rank: number, into?: TypedArray): Link | undefined {
    const { engine, links, mailboxes, size } = this.group;
    const { context, messages } = mailboxes.collective;
    const link = links[rank];
    if (link) engine.progress.core.countStep(size);
    return messages.size === 0 && link?.finds(context, this.sequence, this, into) ? link : undefined;
  }

  verify(source: number, theirs: Signature): void {
    if (this.failure === undefined && isSame(this, theirs)) return;
    this.group.log.failMismatch(this.sequence, this.describe(), source, describeSignature(theirs));
  }

  onError(error: unknown): void {
    const { engine, log, size } = this.group;
    if (this.stage === Stage.Checking) {
      this.failure = messageOf(error);
      log.recordFailed(this);
    } else if (this.stage === Stage.Exchanging && size > 1) {
      const where = `${this.describe()}, ${log.nameOf(this.sequence)}`;
      engine.job.fail(1, `failed in ${where}, which the others cannot finish: ${traceOf(error)}`);
    }
  }

  /** Ranks that disagree may each wait for the other without a message between them. */
  onStall({ peer }: Request): void {
    if (peer === undefined) return;
    const { group } = this;
    peer.post(Kind.Check, group.contexts[group.rankOf(peer.rank)] + 1, this.sequence, this, NOTHING);
  }
}
