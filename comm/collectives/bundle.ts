// Small parts travel together as a bundle, in few messages. A large part leaves a gap in the bundle, and goes
// straight to its destination afterwards, so that ranks need not know each other's sizes to agree on a plan.
import type { Team } from '../team.ts';
import { tuning } from '../tuning.ts';
import { BYTES, copyInto, ELEMENT_BYTES, STORAGE, type Parcel } from '../values/parcel.ts';

/** `undefined` is a gap. */
export type Parts = (Parcel | undefined)[];

/** A part's type and length come before it, which keeps every part aligned. */
const LABEL_BYTES = 8;
const GAP = -1;

/** Whether the team is small enough for each rank to send straight to the others. */
export function isFlat(team: Team): boolean {
  return team.size <= (team.sharesMemory ? tuning.flatOnHostUpTo : tuning.flatUpTo);
}

export function bundled(parcel: Parcel): Parcel | undefined {
  return parcel.array.byteLength <= tuning.bundleUpTo ? parcel : undefined;
}

function spaceFor(byteLength: number): number {
  return LABEL_BYTES + Math.ceil(byteLength / 8) * 8;
}

export function bundle(parts: Parts): Parcel {
  let byteLength = 0;
  for (const part of parts) byteLength += spaceFor(part ? part.array.byteLength : 0);
  const array = Buffer.allocUnsafe(byteLength).fill(0);
  const { buffer, byteOffset } = array;
  let at = 0;
  for (const part of parts) {
    array.writeInt32LE(part ? part.type : GAP, at);
    if (part) {
      array.writeInt32LE(part.array.length, at + 4);
      copyInto(
        new STORAGE[part.type](buffer, byteOffset + at + LABEL_BYTES, part.array.length),
        part.array,
        0,
      );
    }
    at += spaceFor(part ? part.array.byteLength : 0);
  }
  return { type: BYTES, array };
}

/** The parts are views of the bundle. */
export function unbundle({ array: { buffer, byteOffset, byteLength } }: Parcel): Parts {
  const labels = new DataView(buffer);
  const parts: Parts = [];
  for (let at = byteOffset; at < byteOffset + byteLength;) {
    const type = labels.getInt32(at, true);
    const length = labels.getInt32(at + 4, true);
    const isGap = type === GAP;
    parts.push(
      isGap ? undefined : { type, array: new STORAGE[type](buffer as ArrayBuffer, at + LABEL_BYTES, length) },
    );
    at += spaceFor(isGap ? 0 : length * ELEMENT_BYTES[type]);
  }
  return parts;
}
