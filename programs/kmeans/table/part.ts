// Reads the rows that start in one range of a file's bytes.
import { alloc, free } from 'tsmpi';
import { quoted } from '../input-error.ts';
import type { Coordinates, CoordinateType } from '../points.ts';
import { nameColumn, type Layout } from './layout.ts';
import { isComment, parseNumber } from './numbers.ts';
import { MalformedRecord, records } from './records.ts';

const NUMBERS_PER_CHUNK = 1 << 19;
/** How many lines of a quoted field to try before leaving it to the rank before to say where a row starts. */
const MOST_GUESSES = 100;

export type Skipped = 'blank line' | 'comment' | 'repeated header';

/** Lines count from 0 at `start`. */
export interface PartSummary {
  start: number;
  /** Where the next part's first row starts. */
  end: number;
  lines: number;
  rows: number;
  skipped: Partial<Record<Skipped, { count: number; line: number }>>;
  /** What stopped the reading, in the record that starts after `lines`. */
  fault?: string;
}

export interface Part extends PartSummary {
  /** The rows, one after another, in arrays from `alloc`. */
  chunks: Coordinates[];
}

/** Where the first row from `offset` on seems to start. A quoted field that spans lines can mislead it. */
export function guessRowStart(fd: number, layout: Layout, offset: number): number {
  const row = new Float64Array(layout.columns.length);
  let first: number | undefined;
  try {
    for (let guess = 0; guess < MOST_GUESSES; guess++) {
      records.seek(fd, offset - 1, layout.delimiter, layout.format.decimal);
      records.skipLine();
      const start = records.offset();
      first ??= start;
      const fields = records.next();
      if (fields === 0 || !takeRow(fields, layout, row, 0) || whySkipped(fields, layout)) return start;
      offset = start + 1;
    }
  } catch (error) {
    if (!(error instanceof MalformedRecord)) throw error;
  }
  return first ?? offset;
}

export function readPart(
  fd: number,
  layout: Layout,
  Type: CoordinateType,
  start: number,
  end: number,
  progress: (fraction: number) => void,
): Part {
  const part: Part = { start, end: start, lines: 0, rows: 0, skipped: {}, chunks: [] };
  const dims = layout.columns.length;
  const pending = new Float64Array(Math.ceil(NUMBERS_PER_CHUNK / dims) * dims);
  records.seek(fd, start, layout.delimiter, layout.format.decimal);
  for (let count = pending.length; count === pending.length;) {
    count = fillRows(part, layout, end, pending);
    const chunk = alloc<Coordinates>(Type, count);
    chunk.set(pending.subarray(0, count));
    part.chunks.push(chunk);
    part.rows += count / dims;
    progress((records.offset() - start) / (end - start));
  }
  part.end = records.offset();
  return part;
}

export function discard(part: Part): void {
  for (const chunk of part.chunks) free(chunk);
}

/** Gives how many numbers it has put in `to`: fewer than fit only at the end or at a fault. */
function fillRows(part: Part, layout: Layout, end: number, to: Float64Array): number {
  let count = 0;
  try {
    while (count < to.length && records.offset() < end) {
      const fields = records.next();
      if (fields === 0) break;
      const fault = takeRow(fields, layout, to, count);
      const skipped = fault && whySkipped(fields, layout);
      if (skipped) (part.skipped[skipped] ??= { count: 0, line: part.lines }).count++;
      else if (fault) throw new MalformedRecord(fault);
      else count += layout.columns.length;
      part.lines = records.lines();
    }
  } catch (error) {
    if (!(error instanceof MalformedRecord)) throw error;
    part.fault = error.message;
  }
  return count;
}

/** Copies the current record's numbers, or says what is wrong with it. */
function takeRow(fields: number, layout: Layout, to: Float64Array, at: number): string | undefined {
  const { columns, width } = layout;
  if (fields !== width)
    return `the row has ${fields} field${fields > 1 ? 's' : ''}, but the others have ${width}`;
  for (let i = 0; i < columns.length; i++) {
    let value = records.values[columns[i]];
    if (Number.isNaN(value)) value = parseNumber(records.text(columns[i]), layout.format);
    if (Number.isNaN(value)) return whyNoNumber(columns[i], layout);
    to[at + i] = value;
  }
  return undefined;
}

function whyNoNumber(column: number, { header, format }: Layout): string {
  const text = records.text(column);
  if (text === '') return `${nameColumn(column, header)} is empty`;
  const fault = `${quoted(text)} in ${nameColumn(column, header)} is not a number`;
  const other = format.decimal === '.' ? ',' : '.';
  if (Number.isNaN(parseNumber(text, { decimal: other, grouped: true }))) return fault;
  return `${fault} with a decimal ${format.decimal === '.' ? 'point' : 'comma'} (see --decimal)`;
}

/** Why the current record, which is no row of numbers, is not an error either. */
function whySkipped(fields: number, { header, width, columns }: Layout): Skipped | undefined {
  const texts = Array.from({ length: fields }, (_, field) => records.text(field));
  if (texts.every((text) => text === '' || text === '\x1a')) return 'blank line';
  if (isComment(texts[0]) && (fields !== width || columns.includes(0))) return 'comment';
  if (header && texts.every((text, field) => text === header[field])) return 'repeated header';
  return undefined;
}
