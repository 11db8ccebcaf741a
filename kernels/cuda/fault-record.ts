// Turns what a kernel has left in the fault record into an error.
import type { Launch } from '../device.ts';
import {
  otherCountsUnderWay,
  problemWithBarrierId,
  problemWithCounts,
  waitWithoutSignal,
  Faults,
} from '../faults.ts';
import { SUB_GROUP_SIZE } from '../kernel.ts';
import { volumeOf, type Triple } from '../language/ir.ts';
import type { Form } from './form.ts';
import type { Grid } from './grid.ts';
import { FaultRecord, MOST_EVIDENCE } from './layout.ts';
import { COUNTS, Outcome } from './named-barriers.ts';

export function errorIn(record: Uint32Array, form: Form, launch: Launch, { first, counts }: Grid): Error {
  const { program } = form.compiled;
  const { sites } = form.generated;
  const faults = new Faults(program, launch);
  const groupSize = program.local ? volumeOf(program.local) : 1;
  /** The data of an entry, and the place of the thread that left it. */
  const entry = (offset: number, at: number): { data: number; thread: number } => ({
    data: record[offset / 4 + 2 * at],
    thread: ~record[offset / 4 + 2 * at + 1] >>> 0,
  });
  const { kind, value } = sites[record[FaultRecord.site / 4] - 1];
  const { thread } = entry(FaultRecord.evidence, 0);
  const localId = thread % groupSize;
  const place = (thread - localId) / groupSize;
  const within = [
    place % counts[0],
    Math.floor(place / counts[0]) % counts[1],
    Math.floor(place / counts[0] / counts[1]),
  ];
  const position = first.map((start, axis) => start + within[axis]) as Triple;
  const culprit = { position, localId };
  const halves = Uint32Array.from(
    { length: 2 * MOST_EVIDENCE },
    (_, at) => entry(FaultRecord.evidence, at).data,
  );
  const evidence = new Float64Array(halves.buffer);
  const subGroups = Math.ceil(groupSize / SUB_GROUP_SIZE);
  switch (kind) {
    case 'badIndex':
    case 'badLane':
      return faults[kind](value, evidence[0], culprit);
    case 'badBarrier':
      return faults.badBarrier(value, problemWithBarrier(evidence, subGroups), culprit);
    case 'deadlock': {
      const entries = Array.from({ length: subGroups }, (_, at) => entry(FaultRecord.waits, at));
      const waits = entries.map((wait) =>
        wait.thread === thread - localId ? sites[wait.data - 1].value : undefined,
      );
      return faults.deadlock(position, waits, SUB_GROUP_SIZE);
    }
    default:
      return faults[kind](value, culprit);
  }
}

function problemWithBarrier([outcome, id, producers, consumers]: Float64Array, subGroups: number): string {
  if (outcome === Outcome.notSignalled) return waitWithoutSignal(id);
  if (outcome === Outcome.badArguments)
    return problemWithBarrierId(id) ?? problemWithCounts(producers, consumers, subGroups)!;
  return otherCountsUnderWay(
    id,
    [Math.floor(outcome / COUNTS) - 1, outcome % COUNTS],
    [producers, consumers],
  );
}
