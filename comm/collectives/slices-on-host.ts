// One rank's part in a sliced reduction between ranks that have mapped each other's heaps. It reads and writes the
// others' arrays where they lie. An array outside the heap passes through its rank's stage, a round at a time:
// copies that stay in cache are quicker than a system call that pins the pages.
import { heapOffset } from '../../system/alloc.ts';
import { copyMemory } from '../../system/copy.ts';
import { takeRange } from '../../system/heap.ts';
import { addressOf } from '../../system/mapping.ts';
import type { Group } from '../group.ts';
import { RESTING_BYTES } from '../lanes/resting.ts';
import { Fold } from '../reduction/fold.ts';
import type { Region } from '../reduction/region.ts';
import type { Workbench } from '../reduction/workbench.ts';
import { startOf, type Team } from '../team.ts';
import { tuning } from '../tuning.ts';
import { copyInto, ELEMENT_BYTES } from '../values/parcel.ts';
import { newNotice } from './notices.ts';
import { hears, type Plan } from './plan.ts';
import { StagePace } from './stage-pace.ts';

/** A rank's notice: offsets in its heap, or -1 for what lies elsewhere, and the shelf of its first round. */
const INPUT = 0;
const OUTPUT = 1;
const STAGE = 2;
const FIRST_SHELF = 3;
const NOTICE_LENGTH = 4;

/** A stage is a circle of shelves. Each has a slot for every place's input, and one for its result. */
const STAGE_BYTES = 2.5 * RESTING_BYTES;
/** Keeps slots from sharing cache sets. */
const SLOT_GAP = 320;

const idle: HostSlices[] = [];

export class HostSlices {
  readonly notice = newNotice(NOTICE_LENGTH);
  /** Every place's. */
  notices = newNotice(0);
  private readonly bench: Workbench;
  private readonly pace = new StagePace();
  private stage = -1;
  private isStageTouched = false;
  /** Where the last call stopped using the stage. */
  private stageUsed = 0;
  private group!: Group;
  private team!: Team;
  private plan: Plan | undefined = undefined;
  private slotBytes = 0;
  private shelfBytes = 0;
  private roundBytes = 0;
  private round = 0;
  private isStaged = false;

  private constructor(bench: Workbench) {
    this.bench = bench;
  }

  /** One that no call is using. */
  static take(bench: Workbench): HostSlices {
    return idle.pop() ?? new HostSlices(bench);
  }

  /** Writes this rank's notice, and makes its first round ready for the others. */
  begin(group: Group, team: Team, plan: Plan): void {
    const { size, place } = team;
    const { input, output, reach } = plan;
    this.group = group;
    this.team = team;
    this.plan = plan;
    if (this.stage < 0 && this.bench.isInHeap) this.stage = takeRange(STAGE_BYTES, false);
    const mostForTwoShelves = STAGE_BYTES / 4 / size - 2 * SLOT_GAP;
    const most = Math.min(tuning.stageBytes / Math.min(size, 16), mostForTwoShelves);
    this.roundBytes = this.slotBytes = wholeLines(Math.min(most, this.startOf(1)));
    this.shelfBytes = 2 * size * (this.slotBytes + SLOT_GAP);
    this.round = 0;
    this.isStaged = false;
    const { array } = this.notice;
    array[INPUT] = heapOffset(input);
    array[OUTPUT] = output === undefined || reach === 'share' ? 0 : heapOffset(output);
    array[STAGE] = most > 0 ? this.stage : -1;
    array[FIRST_SHELF] = Math.ceil(this.stageUsed / this.shelfBytes);
    if (this.notices.array.length !== size * NOTICE_LENGTH) this.notices = newNotice(size * NOTICE_LENGTH);
    if (array[INPUT] >= 0 || array[STAGE] < 0) return;
    if (this.pace.advisesAgainst()) {
      array[STAGE] = -1;
    } else {
      copyInto(this.notices.array, array, place * NOTICE_LENGTH);
      this.stageInput(0);
    }
  }

  /** Reads the notices. False if a rank offers no stage, for want of room or of speed. */
  agree(): boolean {
    const { size } = this.team;
    for (let place = 0; place < size; place++) {
      if (this.noticeOf(place, STAGE) < 0) return false;
      this.isStaged ||= this.noticeOf(place, INPUT) < 0 || this.noticeOf(place, OUTPUT) < 0;
    }
    if (!this.isStaged) this.roundBytes = wholeLines(tuning.roundBytes / size);
    if (this.group.engine.onDirectCopy) this.report();
    return true;
  }

  /** Does all that it can once every rank has ended the step before. False if nothing is left. */
  step(): boolean {
    const { round, team } = this;
    if (round > 0 && this.noticeOf(team.place, OUTPUT) < 0) this.copyParts(round - 1, OUTPUT);
    if (this.bytesIn(round, 0) === 0) return false;
    this.fold(round);
    if (this.noticeOf(team.place, INPUT) < 0) this.stageInput(round + 1);
    this.round++;
    return true;
  }

  /** Whether the rounds so far have held up the event loop for long enough. */
  get isTurnDue(): boolean {
    const rounds = Math.ceil(tuning.roundBytes / (this.roundBytes * this.team.size));
    return this.round % rounds === 0 && this.bytesIn(this.round, 0) > 0;
  }

  end(): void {
    if (this.isStaged && this.round > 0)
      this.stageUsed = this.shelfOf(this.team.place, this.round) - this.stage;
    this.plan = undefined;
    idle.push(this);
  }

  private stageInput(round: number): void {
    const { group, team } = this;
    // Faults on new pages would pass for slow copies.
    if (!this.isStageTouched) this.bench.bytes.fill(0, this.stage, this.stage + STAGE_BYTES);
    this.isStageTouched = true;
    const start = performance.now();
    const byteLength = this.copyParts(round, INPUT);
    const hasChoice =
      !group.engine.progress.core.isCrowded && group.peers[team.rankAfter(1)].memory!.copiesProcess;
    const isRemainder = round > 0 && this.bytesIn(round, 0) < this.roundBytes;
    if (hasChoice && !isRemainder) this.pace.noteCopy(byteLength, performance.now() - start);
  }

  /** Copies the others' parts of a round from the input to the stage, or from there to the output, and counts them. */
  private copyParts(round: number, side: typeof INPUT | typeof OUTPUT): number {
    const { size, place: own } = this.team;
    const { input, output } = this.plan!;
    const array = addressOf(side === INPUT ? input : output!) + round * this.roundBytes;
    let total = 0;
    for (let place = 0; place < size; place++) {
      const byteLength = place === own ? 0 : this.bytesIn(round, place);
      if (byteLength === 0) continue;
      const slot = this.bench.address + this.slotOf(own, round, side, place);
      if (side === INPUT) copyMemory(slot, array + this.startOf(place), byteLength);
      else copyMemory(array + this.startOf(place), slot, byteLength);
      total += byteLength;
    }
    return total;
  }

  private fold(round: number): void {
    const { bench } = this;
    const { size, place: own } = this.team;
    const inputs = new Array<Region>(size);
    const outputs = new Array<Region | undefined>(size);
    const plan = this.plan!;
    const done = round * this.roundBytes;
    const skipped = this.startOf(own) + done;
    for (let place = 0; place < size; place++) {
      const isHeard = hears(plan, place, own);
      if (place === own) {
        inputs[place] = bench.own(plan.input, skipped);
        outputs[place] = isHeard
          ? bench.own(plan.output!, plan.reach === 'share' ? done : skipped)
          : undefined;
      } else {
        inputs[place] = this.regionOf(place, round, INPUT, skipped);
        outputs[place] = isHeard ? this.regionOf(place, round, OUTPUT, skipped) : undefined;
      }
    }
    new Fold(bench, plan.code, plan.type, inputs, outputs).run(plan.reach, this.bytesIn(round, own));
  }

  /** This rank's part of another place's array: in the array itself from byte `skipped`, or in that place's stage. */
  private regionOf(place: number, round: number, side: number, skipped: number): Region {
    const array = this.noticeOf(place, side);
    const offset = array < 0 ? this.slotOf(place, round, side, this.team.place) : array + skipped;
    return this.bench.theirs(this.group.peers[this.team.ranks[place]].memory!, offset);
  }

  private shelfOf(place: number, round: number): number {
    const shelf = (this.noticeOf(place, FIRST_SHELF) + round) % Math.floor(STAGE_BYTES / this.shelfBytes);
    return this.noticeOf(place, STAGE) + shelf * this.shelfBytes;
  }

  /** Where a place's stage has one slice's input or result. */
  private slotOf(place: number, round: number, side: number, slice: number): number {
    return this.shelfOf(place, round) + (2 * slice + side) * (this.slotBytes + SLOT_GAP);
  }

  private noticeOf(place: number, what: number): number {
    return this.notices.array[place * NOTICE_LENGTH + what] as number;
  }

  /** The byte at which a place's slice starts. */
  private startOf(place: number): number {
    const { input, type } = this.plan!;
    return startOf(input.length, this.team.size, place) * ELEMENT_BYTES[type];
  }

  private bytesIn(round: number, place: number): number {
    const left = this.startOf(place + 1) - this.startOf(place) - round * this.roundBytes;
    return Math.max(0, Math.min(this.roundBytes, left));
  }

  private report(): void {
    const { engine, peers } = this.group;
    const { ranks, place: own } = this.team;
    const bytesOf = (place: number): number => this.startOf(place + 1) - this.startOf(place);
    for (const [place, rank] of ranks.entries()) {
      const result = hears(this.plan!, place, own) ? bytesOf(own) : 0;
      if (place !== own) engine.onDirectCopy!(peers[rank].rank, bytesOf(place) + result);
    }
  }
}

function wholeLines(byteLength: number): number {
  return Math.ceil(byteLength / 64) * 64;
}
