// Works out from a file's first records how it separates fields and writes numbers.
import { InputError } from '../input-error.ts';
import { parseNumber, type NumberFormat } from './numbers.ts';
import { MalformedRecord, records, type Delimiter } from './records.ts';

const SAMPLE_RECORDS = 400;
const SAMPLE_FIELDS = 10_000;
const LEAST_RECORDS = 8;
const FORMATS: NumberFormat[] = [
  { decimal: '.', grouped: false },
  { decimal: ',', grouped: false },
  { decimal: '.', grouped: true },
  { decimal: ',', grouped: true },
];

export interface SampleRecord {
  fields: string[];
  offset: number;
  line: number;
}

export interface Dialect {
  delimiter: Delimiter;
  format: NumberFormat;
  /** The number of fields that most rows with numbers have. */
  width: number;
  /** The first records that are not blank. */
  sample: SampleRecord[];
  /** Those of `width` fields that hold a number. */
  rows: SampleRecord[];
  /** How much of those rows is numbers, as a count of digits. */
  digits: number;
}

/** Where to start looking: a byte and its line. */
export interface Place {
  offset: number;
  line: number;
}

/** `head` is the text from `from` on, as far as is needed to see which delimiters occur. */
export function findDialect(fd: number, from: Place, head: string, decimal?: '.' | ','): Dialect {
  const formats = FORMATS.filter((format) => format.decimal === (decimal ?? format.decimal));
  const read = (delimiter: Delimiter): Dialect =>
    bestFormat(delimiter, sampleRecords(fd, from, delimiter), formats);
  const marked = (['\t', ';', '|', ','] as const)
    .filter((delimiter) => head.includes(delimiter))
    .map(read)
    .filter(({ width }) => width > 1)
    .sort((a, b) => b.digits - a.digits)
    .at(0);
  const spaced = !marked || /[ \t]/.test(head) || decimal === ',' ? read(' ') : undefined;
  const dialect = !marked || (spaced && readsBetter(spaced, marked, decimal)) ? spaced! : marked;
  if (!decimal) refuseAmbiguousCommas(dialect);
  return dialect;
}

/** Names hold spaces and digits, so spaces count as delimiters only on good evidence. */
function readsBetter(spaced: Dialect, marked: Dialect, decimal?: string): boolean {
  if (spaced.digits < marked.digits || spaced.rows.length === 0) return false;
  const numbers = spaced.rows.at(-1)!.fields.map((field) => !Number.isNaN(parseNumber(field, spaced.format)));
  if (spaced.digits === marked.digits) return decimal === marked.delimiter && spaced.width === 1;
  return numbers.every(Boolean) || (marked.delimiter === ',' && numbers.at(-1)! && numbers.at(-2) === true);
}

function sampleRecords(fd: number, from: Place, delimiter: Delimiter): SampleRecord[] {
  const sample: SampleRecord[] = [];
  records.seek(fd, from.offset, delimiter, '.');
  try {
    for (let seen = 0; sample.length < (seen < SAMPLE_FIELDS ? SAMPLE_RECORDS : LEAST_RECORDS);) {
      const place = { offset: records.offset(), line: from.line + records.lines() };
      const fields = Array.from({ length: records.next() }, (_, field) => records.text(field));
      if (fields.length === 0) break;
      if (fields.some(Boolean)) sample.push({ ...place, fields });
      seen += fields.length;
    }
  } catch (error) {
    // Either this is the wrong delimiter, or the fault is reported when the rows are read.
    if (!(error instanceof MalformedRecord)) throw error;
  }
  return sample;
}

function bestFormat(delimiter: Delimiter, sample: SampleRecord[], formats: NumberFormat[]): Dialect {
  const plain = sample.every(
    ({ fields }) => !fields.some((field) => /\d[,'’\s]\d|^[+-]?,\d|\d\.\d+\.\d/.test(field)),
  );
  const readings = (plain && formats[0].decimal === '.' ? formats.slice(0, 1) : formats).map((format) => {
    const byWidth = new Map<number, { rows: SampleRecord[]; digits: number }>();
    for (const record of sample) {
      const digits = countDigits(record.fields, format);
      if (digits === 0) continue;
      const group = byWidth.get(record.fields.length) ?? { rows: [], digits: 0 };
      group.rows.push(record);
      group.digits += digits;
      byWidth.set(record.fields.length, group);
    }
    const votes = (rows: SampleRecord[]): number => rows.filter(({ fields }) => fields[0][0] !== '#').length;
    const [width, group] = [...byWidth].sort((a, b) => votes(b[1].rows) - votes(a[1].rows)).at(0) ?? [0];
    return { delimiter, format, width, sample, rows: [], digits: 0, ...group };
  });
  return readings.sort((a, b) => b.digits - a.digits)[0];
}

function countDigits(fields: string[], format: NumberFormat): number {
  const numbers = fields.filter((field) => !Number.isNaN(parseNumber(field, format)));
  return numbers.join('').replace(/\D/g, '').length;
}

/** Semicolons are how spreadsheets with a decimal comma save. Elsewhere, 1,234 can be either. */
function refuseAmbiguousCommas({ delimiter, format, rows }: Dialect): void {
  if (delimiter === ';' || format.decimal === '.' || format.grouped) return;
  const commas = rows.flatMap(({ fields, line }) =>
    fields
      .filter((field) => field.includes(',') && !Number.isNaN(parseNumber(field, format)))
      .map((field) => ({ field, line })),
  );
  if (commas.some(({ field }) => Number.isNaN(parseNumber(field, { decimal: '.', grouped: true })))) return;
  const { field, line } = commas[0];
  throw new InputError(
    `the comma in ${field} may mark decimals or thousands: pass --decimal comma or --decimal point`,
    line,
  );
}
