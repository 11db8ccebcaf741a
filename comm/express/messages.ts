// Point-to-point calls on the express path. Each gives `undefined` if the general path must do the call.
import type { TypedArray } from '../../system/typed-array.ts';
import { UNSIGNED, WHOLE_BYTES } from '../engine/frame.ts';
import type { Group } from '../group.ts';
import {
  isTag,
  NO_RANK,
  PointToPoint,
  sendParcel,
  sendrecv,
  type ReceiveOptions,
} from '../point-to-point.ts';
import { filled, fits } from '../values/into.ts';
import { arrayCode, ELEMENT_BYTES, tryPack, type Parcel } from '../values/parcel.ts';
import { areOptions } from '../values/show.ts';
import type { Link } from './link.ts';

function linkTo(group: Group, rank: number): Link | undefined {
  return typeof rank === 'number' && rank >= 0 ? group.links[rank] : undefined;
}

/** The call's tag, or -1 if its options are anything but plain. */
function plainTag(options: ReceiveOptions | undefined): number {
  if (options === undefined) return 0;
  if (!areOptions(options) || options.signal !== undefined) return -1;
  const { tag = 0 } = options;
  return isTag(tag) ? tag : -1;
}

export function sendNow(
  group: Group,
  data: unknown,
  dest: number,
  options: ReceiveOptions | undefined,
): Promise<void> | undefined {
  const tag = plainTag(options);
  const parcel = tag < 0 || linkTo(group, dest) === undefined ? undefined : tryPack(data);
  if (parcel === undefined) return undefined;
  if (posts(group, parcel, dest, tag)) return group.engine.progress.settle(undefined);
  return sendParcel(group, 'send', parcel, dest, tag);
}

export function sendrecvNow(
  group: Group,
  data: unknown,
  dest: number,
  source: number,
  options: ReceiveOptions | undefined,
): Promise<unknown> | undefined {
  const tag = plainTag(options);
  if (tag < 0 || linkTo(group, dest) === undefined || linkTo(group, source) === undefined) return undefined;
  const parcel = options?.into === undefined || arrayCode(options.into) >= 0 ? tryPack(data) : undefined;
  if (parcel === undefined) return undefined;
  const hasSent = posts(group, parcel, dest, tag);
  const outcome = hasSent ? receiveNow(group, source, options) : undefined;
  if (outcome !== undefined) return outcome;
  const steps = sendrecv(group, data, hasSent ? NO_RANK : dest, source, options, parcel);
  return group.engine.progress.run(new PointToPoint('sendrecv', options, !hasSent), steps);
}

function posts(group: Group, { type, array }: Parcel, dest: number, tag: number): boolean {
  const link = group.links[dest]!;
  const { length } = array;
  const byteLength = length * ELEMENT_BYTES[type];
  if (byteLength > WHOLE_BYTES || !link.canPost(byteLength)) return false;
  group.engine.progress.wake();
  link.post(group.contexts[dest], tag, UNSIGNED, type, array, 0, length);
  return true;
}

export function receiveNow(
  group: Group,
  source: number,
  options: ReceiveOptions | undefined,
): Promise<unknown> | undefined {
  const link = linkTo(group, source);
  const tag = plainTag(options);
  const { context, messages, receives } = group.mailboxes.direct;
  if (link === undefined || tag < 0 || messages.size > 0 || receives.size > 0) return undefined;
  const { progress } = group.engine;
  progress.wake();
  return link.finds(context, tag, UNSIGNED, options?.into)
    ? settleWith(link, options?.into, group)
    : undefined;
}

/** Ends a call with the message that the link has found, unless that does not fit `into`. */
export function settleWith(
  link: Link,
  into: TypedArray | undefined,
  { engine: { progress } }: Group,
): Promise<unknown> | undefined {
  if (into === undefined) return progress.settle(link.takeValue());
  if (!fits(into, 0, link.type, link.length)) return undefined;
  link.takeInto(into, 0);
  return progress.settle(filled(into, link.length), into);
}
