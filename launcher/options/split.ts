// Reads mpirun's grammar, which yargs cannot: long options with one dash, two-word values, programs between colons.
import type { Options } from 'yargs';
import { usageError } from '../errors.ts';
import { OPTIONS, PAIR_OPTIONS, type OptionName } from './table.ts';

export interface Segment {
  /** Each as `--name` or `--name=value`, under its first name. */
  options: string[];
  command: string[];
}

const table: Record<string, Options> = OPTIONS;
const NAMES = new Map(
  Object.entries(table).flatMap(([name, { alias = [] }]) =>
    [name, alias].flat().map((spelling) => [spelling, name as OptionName] as const),
  ),
);

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min(next[j] + 1, row[j + 1] + 1, row[j] + Number(a[i] !== b[j])));
    }
    row = next;
  }
  return row[b.length];
}

function nearestOption(spelling: string): string {
  const score = (known: string) =>
    known.startsWith(spelling) ? 0 : editDistance(spelling, known) / Math.max(spelling.length, known.length);
  const nearest = [...NAMES.keys()].reduce((best, known) => (score(known) < score(best) ? known : best));
  return `${nearest.length > 1 ? '--' : '-'}${nearest}`;
}

/** Takes one option and its values off the front of `words`. */
function takeOption(words: string[]): { name: OptionName; option: string } {
  const [, dashes, spelling, inline] = /^(--?)([^=]*)(?:=(.*))?$/s.exec(words.shift()!)!;
  const typed = dashes + spelling;
  const name = NAMES.get(spelling);
  if (!name) throw usageError(`unknown option ${typed}; did you mean ${nearestOption(spelling)}?`);
  if (table[name].type === 'boolean') {
    if (inline !== undefined) throw usageError(`${typed} takes no value`);
    return { name, option: `--${name}` };
  }
  const values: (string | undefined)[] = [inline ?? words.shift()];
  if (PAIR_OPTIONS.includes(name) && !values[0]?.includes('=')) values.push(words.shift());
  if (values.includes(undefined) || values[0] === '') throw usageError(`${typed} needs a value`);
  return { name, option: `--${name}=${values.join('=')}` };
}

export function splitCommandLine(commandLine: string[]): Segment[] {
  const words = [...commandLine];
  const segments: Segment[] = [];
  do {
    // Of an option that is given twice, the last counts, unless it is a list.
    const options = new Map<string, string>();
    while (/^-./.test(words[0] ?? '') && words[0] !== '--') {
      const { name, option } = takeOption(words);
      options.set(table[name].array ? String(options.size) : name, option);
    }
    if (words[0] === '--') words.shift();
    const command = words.splice(0, words.includes(':') ? words.indexOf(':') : words.length);
    segments.push({ options: [...options.values()], command });
  } while (words.shift() === ':');
  return segments;
}
