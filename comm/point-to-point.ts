import { setMaxListeners } from 'node:events';
import type { TypedArray } from '../system/typed-array.ts';
import { countBlindProbe } from './blind-probes.ts';
import { messageLength, messageType, UNSIGNED, type Frame } from './engine/frame.ts';
import { ANY } from './engine/match-queue.ts';
import type { Call } from './engine/progress.ts';
import { all, DONE, Receive, Request, State, type Steps } from './engine/request.ts';
import type { Group } from './group.ts';
import { apartFrom, misfit } from './values/into.ts';
import { arrayCode, ELEMENT_BYTES, pack, unpack, type Parcel } from './values/parcel.ts';
import { checkOptions, show } from './values/show.ts';

// Far from any number that rank or tag arithmetic gives by mistake, such as -1.
export const ANY_SOURCE = -0x7ffffff1;
export const ANY_TAG = -0x7ffffff2;
export const NO_RANK = -0x7ffffff3;

export interface ProbeOptions {
  readonly tag?: number;
  readonly signal?: AbortSignal;
}

export interface ReceiveOptions extends ProbeOptions {
  readonly into?: TypedArray;
}

export interface Message<T> {
  data: T;
  source: number;
  tag: number;
}

export interface MessageInfo {
  source: number;
  tag: number;
  byteLength: number;
}

export class PointToPoint implements Call {
  readonly name: string;
  readonly spinsAtOnce: boolean;
  readonly options: ReceiveOptions | undefined;

  constructor(name: string, options: ReceiveOptions | undefined, spinsAtOnce: boolean) {
    this.name = name;
    this.options = options;
    this.spinsAtOnce = spinsAtOnce;
  }

  get isCancellable(): boolean {
    return this.options?.signal !== undefined;
  }

  describe(): string {
    if (!/^(send|recv|probe)/.test(this.name)) return this.name;
    const tag = this.options?.tag ?? 0;
    return `${this.name}(${tag === ANY_TAG ? 'any tag' : `tag ${tag}`})`;
  }
}

export function isTag(tag: unknown): tag is number {
  return typeof tag === 'number' && (tag & 0x7fffffff) === tag;
}

function tagOf(options: ProbeOptions | undefined): number {
  checkOptions(options);
  const tag: unknown = options?.tag === undefined ? 0 : options.tag;
  if (isTag(tag)) return tag;
  throw new RangeError(
    `\`tag\` must be a whole number from 0 to ${0x7fffffff}, not ${tag === ANY_TAG ? 'ANY_TAG' : show(tag)}`,
  );
}

function tagPattern(options: ProbeOptions | undefined): number {
  return options?.tag === ANY_TAG ? ANY : tagOf(options);
}

/** A world rank, or ANY. */
function sourcePattern(group: Group, source: unknown): number {
  if (source === ANY_SOURCE) return ANY;
  group.checkRank(source, 'source');
  return group.peers[source].rank;
}

function startSend(group: Group, parcel: Parcel, dest: number, tag: number): Request {
  return group.engine.send(group.peers[dest], group.contexts[dest], tag, UNSIGNED, parcel);
}

/** A send on behalf of another call, of a value that is already packed. */
export function sendParcel(
  group: Group,
  name: string,
  parcel: Parcel,
  dest: number,
  tag: number,
): Promise<void> {
  const call = new PointToPoint(name, { tag }, false);
  return group.engine.progress.run(call, all([startSend(group, parcel, dest, tag)]));
}

function checkSignal(signal: AbortSignal | undefined): void {
  if (signal === undefined) return;
  if (typeof signal?.throwIfAborted !== 'function') {
    throw new TypeError(`\`signal\` must be an AbortSignal, not ${show(signal)}`);
  }
  signal.throwIfAborted();
}

function newReceive({ engine }: Group, source: number, options: ReceiveOptions | undefined): Receive {
  const into = options?.into;
  if (into !== undefined && arrayCode(into) < 0) throw misfit(into, 0, 0);
  checkSignal(options?.signal);
  const peer = source === ANY ? undefined : engine.peers[source];
  return new Receive(peer, source, tagPattern(options), into, 0, undefined);
}

function* untilAborted(request: Request, signal: AbortSignal, cancel: () => void): Steps<void> {
  // Any number of receives may share one signal.
  setMaxListeners(0, signal);
  signal.addEventListener('abort', cancel);
  yield request;
  signal.removeEventListener('abort', cancel);
}

function cancellable(group: Group, receive: Receive, signal: AbortSignal): Steps<void> {
  return untilAborted(receive, signal, () =>
    group.engine.cancel(group.mailboxes.direct, receive, signal.reason),
  );
}

function valueOf(receive: Receive): unknown {
  if (receive.hasFailed) throw receive.error;
  return receive.placed ? receive.array : unpack(receive);
}

export function* send(
  group: Group,
  data: unknown,
  dest: number,
  options: ProbeOptions | undefined,
): Steps<void> {
  if (dest === NO_RANK) return;
  group.checkRank(dest, 'dest');
  const sent = startSend(group, pack(data), dest, tagOf(options));
  if (sent !== DONE) yield sent;
}

export function* recv(
  group: Group,
  source: number,
  options: ReceiveOptions | undefined,
  withEnvelope: boolean,
): Steps<unknown> {
  if (source === NO_RANK && !withEnvelope) return undefined;
  const receive = newReceive(group, sourcePattern(group, source), options);
  group.engine.receive(group.mailboxes.direct, receive);
  if (options?.signal !== undefined) yield* cancellable(group, receive, options.signal);
  else yield receive;
  const data = valueOf(receive);
  return withEnvelope ? { data, source: group.rankOf(receive.source), tag: receive.tag } : data;
}

export function* sendrecv(
  group: Group,
  data: unknown,
  dest: number,
  source: number,
  options: ReceiveOptions | undefined,
  packed?: Parcel,
): Steps<unknown> {
  const tag = tagOf(options);
  const receive = source === NO_RANK ? undefined : newReceive(group, sourcePattern(group, source), options);
  let sent = DONE;
  if (dest !== NO_RANK) {
    group.checkRank(dest, 'dest');
    sent = startSend(group, apartFrom(receive?.into, packed ?? pack(data)), dest, tag);
  }
  if (receive !== undefined) {
    group.engine.receive(group.mailboxes.direct, receive);
    yield* options?.signal ? cancellable(group, receive, options.signal) : [receive];
  }
  if (sent !== DONE) yield sent;
  return receive && valueOf(receive);
}

function infoOf(group: Group, message: Frame): MessageInfo {
  const byteLength = messageLength(message) * ELEMENT_BYTES[messageType(message)];
  return { source: group.rankOf(message.source), tag: message.tag, byteLength };
}

export function tryProbe(
  group: Group,
  source: number,
  options: ProbeOptions | undefined,
): MessageInfo | undefined {
  const from = sourcePattern(group, source);
  const tag = tagPattern(options);
  const { messages } = group.mailboxes.direct;
  let message = messages.find(from, tag);
  while (message === undefined && group.engine.progress.poll()) message = messages.find(from, tag);
  if (message !== undefined) return infoOf(group, message);
  if (from === ANY ? group.size > 1 && !group.engine.progress.doorbell : !group.engine.peers[from].isPolled)
    countBlindProbe();
  return undefined;
}

export function* probe(group: Group, source: number, options: ProbeOptions | undefined): Steps<MessageInfo> {
  const from = sourcePattern(group, source);
  const tag = tagPattern(options);
  const mailbox = group.mailboxes.direct;
  const signal = options?.signal;
  for (;;) {
    checkSignal(signal);
    const message = mailbox.messages.find(from, tag);
    if (message !== undefined) return infoOf(group, message);
    const arrival = new Request(from === ANY ? undefined : group.engine.peers[from]);
    const wake = (): void => arrival.reach(State.Done);
    mailbox.probes.add(arrival);
    yield* signal ? untilAborted(arrival, signal, wake) : [arrival];
    mailbox.probes.delete(arrival);
  }
}
