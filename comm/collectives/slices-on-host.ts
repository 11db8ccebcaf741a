// Sliced reductions between ranks that have mapped each other's heaps.
import { setImmediate } from 'node:timers/promises';
import { heapOffset } from '../../system/alloc.ts';
import { copyMemory } from '../../system/copy.ts';
import { takeRange } from '../../system/heap.ts';
import { addressOf } from '../../system/mapping.ts';
import { until, type Steps } from '../engine/request.ts';
import type { PeerMemory } from '../lanes/peer-memory.ts';
import { Fold } from '../reduction/fold.ts';
import type { ArrayOperand } from '../reduction/operand.ts';
import type { Region } from '../reduction/region.ts';
import type { Workbench } from '../reduction/workbench.ts';
import { shareOf, type Team } from '../team.ts';
import { tuning } from '../tuning.ts';
import { ELEMENT_BYTES, NOTICE, type Parcel } from '../values/parcel.ts';
import { allgatherParcels } from './allgather.ts';
import { synchronise } from './barrier.ts';
import type { Collective } from './call.ts';
import { hears, type Plan } from './plan.ts';

/** The places in a rank's notice, which holds offsets in its heap, or -1 for what lies elsewhere. */
const INPUT = 0;
const OUTPUT = 1;
const STAGE = 2;

/** Stages that no call is using, by the size of the team. */
const freeStages = new Map<number, number[]>();

/** False if a rank has no heap to work in, or no room there. */
export function* onHost(
  call: Collective,
  team: Team,
  bench: Workbench,
  operand: ArrayOperand,
  plan: Plan,
): Steps<boolean> {
  let stages = freeStages.get(team.size);
  if (stages === undefined) freeStages.set(team.size, (stages = []));
  const own = new Float64Array(3);
  own[INPUT] = heapOffset(operand.array);
  own[OUTPUT] = plan.output && plan.audience !== 'owner' ? heapOffset(plan.output) : 0;
  own[STAGE] = bench.isInHeap ? (stages.pop() ?? newStage(team)) : -1;
  const notices = yield* allgatherParcels(call, team, { type: NOTICE, array: own });
  let isInHeap = true;
  let canStage = true;
  for (const { array } of notices) {
    isInHeap &&= array[INPUT] >= 0 && array[OUTPUT] >= 0;
    canStage &&= array[STAGE] >= 0;
  }
  if (canStage) {
    const slices = new Slices(call, team, bench, operand, plan, notices);
    yield* isInHeap ? slices.inPlace() : slices.staged();
  }
  if (own[STAGE] >= 0) stages.push(own[STAGE]);
  return canStage;
}

function newStage(team: Team): number {
  return takeRange(2 * team.size * slotBytes(team), false);
}

function slotBytes({ size }: Team): number {
  return Math.ceil(Math.max(tuning.stageBytes / size, tuning.stageBytes / 16) / 64) * 64;
}

class Slices {
  private readonly call: Collective;
  private readonly team: Team;
  private readonly bench: Workbench;
  private readonly operand: ArrayOperand;
  private readonly plan: Plan;
  private readonly notices: Parcel[];
  /** The byte at which each place's slice starts, and the end of the last. */
  private readonly starts: number[] = [];

  constructor(
    call: Collective,
    team: Team,
    bench: Workbench,
    operand: ArrayOperand,
    plan: Plan,
    notices: Parcel[],
  ) {
    this.call = call;
    this.team = team;
    this.bench = bench;
    this.operand = operand;
    this.plan = plan;
    this.notices = notices;
    for (let place = 0; place <= team.size; place++) {
      this.starts.push(shareOf(operand.length, team.size, place).start * ELEMENT_BYTES[operand.type]);
    }
    if (call.group.engine.onDirectCopy) this.report();
  }

  /** Reads and writes the other ranks' arrays where they lie: one copy each way, and two steps. */
  *inPlace(): Steps<void> {
    const { team, bench, plan } = this;
    const skipped = this.starts[team.place];
    const inputs: Region[] = [];
    const outputs: (Region | undefined)[] = [];
    for (let place = 0; place < team.size; place++) {
      const memory = this.memoryOf(place);
      const isHeard = hears(plan.audience, place, team.place);
      if (memory) {
        inputs.push(bench.theirs(memory, this.offsetOf(place, INPUT) + skipped));
        outputs.push(isHeard ? bench.theirs(memory, this.offsetOf(place, OUTPUT) + skipped) : undefined);
      } else {
        inputs.push(bench.at(this.offsetOf(place, INPUT) + skipped));
        outputs.push(isHeard ? this.ownOutput(0) : undefined);
      }
    }
    const fold = new Fold(bench, this.operand.code, this.operand.type, inputs, outputs);
    const byteLength = this.bytesOf(team.place);
    const roundBytes = Math.ceil(tuning.roundBytes / team.size / 64) * 64;
    for (let at = 0; at < byteLength; at += roundBytes) {
      if (at > 0) yield* until(setImmediate());
      fold.run(plan.extent, at, Math.min(byteLength, at + roundBytes));
    }
    yield* synchronise(this.call, team);
  }

  /**
   * For arrays outside the heaps. Each rank's stage has a slot for every place, twice over. In a step, a rank
   * fetches results from the others' stages, puts its next parts there, and reduces what it was last given.
   * Copies that stay in cache are quicker than one system call that pins the pages.
   */
  *staged(): Steps<void> {
    const { team, plan, starts } = this;
    const slot = slotBytes(team);
    const rounds = Math.ceil(this.bytesOf(0) / slot);
    const stepsPerTurn = Math.ceil(tuning.roundBytes / (slot * team.size));
    const input = addressOf(this.operand.array);
    const isFetched = plan.audience !== 'owner';
    const output = plan.output && isFetched ? addressOf(plan.output) : 0;
    for (let step = 0; step < rounds + (isFetched ? 2 : 1); step++) {
      for (let distance = 1; distance < team.size; distance++) {
        const place = (team.place + distance) % team.size;
        const stage = this.memoryOf(place)!.heapAddress + this.offsetOf(place, STAGE);
        const slots = stage + (step & 1) * team.size * slot;
        if (step >= 2 && hears(plan.audience, team.place, place)) {
          const from = slots + (plan.extent === 'total' ? place : team.place) * slot;
          copyMemory(output + starts[place] + (step - 2) * slot, from, this.bytesIn(step - 2, place));
        }
        copyMemory(slots + team.place * slot, input + starts[place] + step * slot, this.bytesIn(step, place));
      }
      if (step >= 1 && step <= rounds) this.foldStage(step - 1);
      if (step % stepsPerTurn === stepsPerTurn - 1) yield* until(setImmediate());
      yield* synchronise(this.call, team);
    }
  }

  /** A total stays in this place's own slot, and a prefix in the slot of the place that it is for. */
  private foldStage(round: number): void {
    const { team, bench, plan, operand } = this;
    const slot = slotBytes(team);
    const slots = this.offsetOf(team.place, STAGE) + (round & 1) * team.size * slot;
    const done = round * slot;
    const inputs = team.ranks.map((_, place) => bench.at(slots + place * slot));
    const outputs = inputs.map((region, place) =>
      hears(plan.audience, place, team.place) ? region : undefined,
    );
    const isFetched = outputs.some((region, place) => region && place !== team.place);
    const total = isFetched ? inputs[team.place] : undefined;
    inputs[team.place] = bench.own(operand.array, this.starts[team.place] + done);
    outputs[team.place] &&= this.ownOutput(done);
    new Fold(
      bench,
      operand.code,
      operand.type,
      inputs,
      plan.extent === 'total' ? [outputs[team.place], total] : outputs,
    ).run(plan.extent, 0, this.bytesIn(round, team.place));
  }

  private ownOutput(done: number): Region {
    const { output, audience } = this.plan;
    return this.bench.own(output!, done + (audience === 'owner' ? 0 : this.starts[this.team.place]));
  }

  private report(): void {
    const { team, plan } = this;
    const { engine, peers } = this.call.group;
    for (const [place, rank] of team.ranks.entries()) {
      const result = hears(plan.audience, place, team.place) ? this.bytesOf(team.place) : 0;
      if (place !== team.place) engine.onDirectCopy!(peers[rank].rank, this.bytesOf(place) + result);
    }
  }

  private memoryOf(place: number): PeerMemory | undefined {
    return this.call.group.peers[this.team.ranks[place]].memory;
  }

  private offsetOf(place: number, what: number): number {
    return this.notices[place].array[what] as number;
  }

  private bytesOf(place: number): number {
    return this.starts[place + 1] - this.starts[place];
  }

  private bytesIn(round: number, place: number): number {
    const slot = slotBytes(this.team);
    return Math.max(0, Math.min(slot, this.bytesOf(place) - round * slot));
  }
}
