// Numbers a communicator's collectives, and holds each message that no receive took to this rank's own call.
import type { Frame } from '../engine/frame.ts';
import { ANY } from '../engine/match-queue.ts';
import type { Group } from '../group.ts';
import type { Collective } from './call.ts';
import { describeSignature, isOneWay } from './signature.ts';

const REMEMBERED = 32;
const SEQUENCE_MASK = 0x7fffffff;

export class CollectiveLog {
  /** How many collectives this rank has called. */
  private count = 0;
  private readonly group: Group;
  private readonly recent = new Array<Collective | undefined>(REMEMBERED);
  /** A rank may go on past any number of calls after one that failed, while another still waits in it. */
  private failed: Map<number, Collective> | undefined;
  /** Signatures shown by ranks that are ahead of this one. */
  private checks: Frame[] = [];

  constructor(group: Group) {
    this.group = group;
    const mailbox = group.mailboxes.collective;
    mailbox.onUnexpected = (message) => this.callOf(message)?.verify(message.source, message);
    mailbox.onCheck = (check) => {
      if (this.isAhead(check)) this.checks.push(check);
      else this.callOf(check)?.verify(check.source, check);
    };
    mailbox.findMistake = () => this.findMistake();
  }

  nextSequence(): number {
    return this.count++ & SEQUENCE_MASK;
  }

  /** Records a call whose signature is settled, and checks what has already come for it. */
  record(call: Collective): void {
    this.recent[call.sequence % REMEMBERED] = call;
    const { messages } = this.group.mailboxes.collective;
    const early = messages.size === 0 ? undefined : messages.find(ANY, call.sequence);
    if (early !== undefined) call.verify(early.source, early);
    if (this.checks.length > 0) this.verifyChecks(call);
  }

  recordFailed(call: Collective): void {
    (this.failed ??= new Map()).set(call.sequence, call);
    this.record(call);
  }

  /** Ends the job, for a rank whose call differs from this rank's. */
  failMismatch(sequence: number, own: string, source: number, theirs: string): never {
    const { job } = this.group.engine;
    const calls = [`rank ${job.rank} called ${own}`, `rank ${source} called ${theirs}`];
    if (source < job.rank) calls.reverse();
    return job.fail(1, `ranks disagree on ${this.nameOf(sequence)}: ${calls.join(', but ')}`);
  }

  nameOf(sequence: number): string {
    return `collective ${sequence + 1} of ${this.group.label}`;
  }

  private verifyChecks(call: Collective): void {
    for (const check of this.checks) if (check.tag === call.sequence) call.verify(check.source, check);
    this.checks = this.checks.filter((check) => check.tag !== call.sequence);
  }

  private isAhead({ tag }: Frame): boolean {
    return ((tag - this.count) & SEQUENCE_MASK) < SEQUENCE_MASK / 2;
  }

  private callOf({ tag }: Frame): Collective | undefined {
    const call = this.recent[tag % REMEMBERED];
    return call?.sequence === tag ? call : this.failed?.get(tag);
  }

  private findMistake(): string | undefined {
    const { engine, mailboxes } = this.group;
    const message = mailboxes.collective.messages.find(ANY, ANY);
    if (!message) return undefined;
    // Its sender is still waiting then, and the report of that says more.
    if (this.isAhead(message) && !isOneWay(message)) return undefined;
    const theirs = `rank ${message.source} called ${describeSignature(message)} as ${this.nameOf(message.tag)}`;
    return `${theirs}, but rank ${engine.job.rank} ${this.isAhead(message) ? 'ended without calling it' : 'made another call'}`;
  }
}
