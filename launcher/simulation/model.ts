// The --sim options, as the cluster that they describe.
import type { Settings } from '../../rank/simulation/protocol.ts';
import { usageError } from '../errors.ts';
import type { Request } from '../options/request.ts';
import { placeRanks, ranksPerHost } from '../placement.ts';
import { parseBandwidth, parseSeconds } from '../units.ts';
import type { Link } from './network.ts';

export interface Cut {
  /** One host, cut off from all others, or two, cut off from each other. */
  hosts: number[];
  time: number;
}

export interface Model extends Pick<Settings, 'kills' | 'slowdowns'> {
  /** For each program, the host of each of its ranks. */
  placement: string[][];
  /** Each rank's host, by number. */
  hostOf: number[];
  link: Link;
  seed: number | undefined;
  cuts: Cut[];
  description: string;
}

export const hostName = (host: number): string => `host${host}`;

function refuse(option: string, expected: string, text: string): never {
  throw usageError(`--${option} needs ${expected}, not '${text}'`);
}

export function readModel(request: Request): Model {
  const { 'sim-latency': latencyText = '50us', 'sim-bandwidth': bandwidthText = '10Gbit' } = request.flags;
  const { 'sim-seed': seedText, 'sim-fault': faults = [] } = request.flags;
  const latency =
    parseSeconds(latencyText) ?? refuse('sim-latency', 'a time with its unit, such as 50us', latencyText);
  const bandwidth =
    parseBandwidth(bandwidthText) ||
    refuse('sim-bandwidth', 'a rate such as 10Gbit or 100MB/s', bandwidthText);
  if (seedText !== undefined && !/^\d{1,15}$/.test(seedText)) refuse('sim-seed', 'a whole number', seedText);

  const placement = place(request);
  const model: Model = {
    placement,
    hostOf: placement.flat().map((name) => Number(/\d+/.exec(name))),
    link: { latency, bandwidth },
    seed: seedText === undefined ? undefined : Number(seedText),
    kills: [],
    slowdowns: [],
    cuts: [],
    description: [`latency ${latencyText}`, `bandwidth ${bandwidthText}`, ...faults].join(', '),
  };
  if (seedText !== undefined) model.description += `, random delays from seed ${seedText}`;
  for (const fault of faults) addFault(model, fault);
  return model;
}

/** The ranks are shared out evenly and in order, unless -N or --map-by says otherwise. */
function place({ flags, programs }: Request): string[][] {
  if (flags.hostfile || flags.listen || programs.some(({ hostLists }) => hostLists.length > 0)) {
    throw usageError('a simulated job runs on this machine: give --sim-hosts instead of real hosts');
  }
  const perHost = ranksPerHost(flags);
  const asked = programs.reduce((sum, { count }) => sum + (count ?? 0), 0);
  const hosts = flags['sim-hosts'] ?? Math.ceil(asked / (perHost ?? 1));
  if (hosts === 0) throw usageError('a simulated job needs -n or --sim-hosts');
  const total = Math.max(asked, hosts);
  const slots = Array.from({ length: hosts }, (_, host) => ({
    host: hostName(host),
    count: perHost ?? Math.floor(total / hosts) + Number(host < total % hosts),
  }));
  return placeRanks(
    programs.map(({ count }) => ({ count, slots })),
    flags,
  );
}

function addFault(model: Model, text: string): void {
  const expected = 'kill:RANK@TIME, slow:RANKxFACTOR@TIME or cut:HOST-HOST@TIME, such as kill:2@1.5s';
  const [, kind, subject, timeText = '0'] = /^(kill|slow|cut):([^@]+)(?:@(.+))?$/.exec(text) ?? [];
  const time = parseSeconds(timeText);
  const pattern = {
    kill: /^(\d+)$/,
    slow: /^(\d+)x(\d*\.?\d+)$/,
    cut: /^(?:host)?(\d+)(?:-(?:host)?(\d+))?$/,
  }[kind];
  const numbers = pattern?.exec(subject)?.slice(1).filter(Boolean).map(Number);
  if (!numbers || time === undefined) refuse('sim-fault', expected, text);

  if (kind === 'cut') {
    const unknown = numbers.find((host) => !model.hostOf.includes(host));
    if (unknown !== undefined) throw usageError(`--sim-fault ${text}: no rank is on ${hostName(unknown)}`);
    if (numbers[0] === numbers[1]) throw usageError(`--sim-fault ${text}: a link joins two different hosts`);
    model.cuts.push({ hosts: numbers, time });
    return;
  }
  const [rank, factor] = numbers;
  if (rank >= model.hostOf.length)
    throw usageError(`--sim-fault ${text}: the job has ${model.hostOf.length} ranks`);
  if (factor === 0) throw usageError(`--sim-fault ${text}: the factor must be above 0`);
  if (kind === 'kill') model.kills.push({ rank, time });
  else model.slowdowns.push({ rank, time, factor });
}
