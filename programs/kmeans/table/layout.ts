// Works out from a file's first records where its rows start and which columns to cluster on.
import { readSync } from 'node:fs';
import { InputError, quoted } from '../input-error.ts';
import { findDialect, type Dialect, type Place, type SampleRecord } from './dialect.ts';
import { isComment, isMissing, parseNumber, startsLikeNumber, type NumberFormat } from './numbers.ts';
import { records, type Delimiter } from './records.ts';

const HEAD_BYTES = 64 << 10;

export interface TableOptions {
  /** Names, numbers from 1, and ranges of numbers, between commas. */
  columns?: string;
  decimal?: '.' | ',';
  /** The lines above the first row. Without it, titles and a header are recognised. */
  skipLines?: number;
}

export interface Layout {
  delimiter: Delimiter;
  format: NumberFormat;
  /** The fields of every row. */
  width: number;
  /** The fields to cluster on, from 0. */
  columns: number[];
  header?: string[];
  /** The first row. */
  start: Place;
  /** The byte after the last row. */
  end: number;
  /** What is left out, as sentences. */
  notes: string[];
}

export function findLayout(fd: number, path: string, size: number, options: TableOptions): Layout {
  const head = readBytes(fd, 0).toString();
  if (head.includes('\0')) throw new InputError(`${path} is not UTF-8 text: save it as a UTF-8 CSV file`);
  const from = findTop(fd, head.startsWith('\uFEFF') ? 3 : 0, options.skipLines ?? 0);
  const dialect = findDialect(fd, from, readBytes(fd, from.offset).toString(), options.decimal);
  const { delimiter, format, width } = dialect;
  const numeric = numericColumns(dialect);
  if (numeric.length === 0) throw new InputError(`${path} has no column of numbers in its first lines`);

  const { first, headers } =
    options.skipLines === undefined ? findFirstRow(dialect, numeric) : { first: 0, headers: [] };
  const header = headers.at(0);
  const { offset, line } = dialect.sample[first];
  // pandas and R write row numbers under an empty name, or under none.
  const indexed = header?.[0] === '' && numeric.length > 1;
  const columns = options.columns
    ? chooseColumns(options.columns, headers, width)
    : numeric.filter((column) => column > 0 || !indexed);

  const notes = [];
  if (line > 1)
    notes.push(`skipped ${line > 2 ? `lines 1-${line - 1}` : 'line 1'}, above the first row of numbers`);
  for (let column = 0; column < width && !options.columns; column++) {
    if (columns.includes(column)) continue;
    const example = dialect.rows.find(({ fields }) => fields[column])?.fields[column];
    const holds = numeric.includes(column)
      ? 'row numbers'
      : example
        ? `text such as ${quoted(example)}`
        : 'nothing';
    notes.push(`skipped ${nameColumn(column, header)}, which holds ${holds}`);
  }
  const end = findTotal(fd, offset, size);
  if (end < size) notes.push('skipped the last line, a total');
  return { delimiter, format, width, columns, header, start: { offset, line }, end, notes };
}

export function nameColumn(column: number, header?: string[]): string {
  return `column ${column + 1}${header?.[column] ? ` (${quoted(header[column])})` : ''}`;
}

export function skipHint(line: number): string {
  return `if this line is a title or a header, pass --skip-lines ${line}`;
}

function readBytes(fd: number, offset: number): Buffer {
  const bytes = Buffer.alloc(HEAD_BYTES);
  return bytes.subarray(0, readSync(fd, bytes, 0, HEAD_BYTES, offset));
}

/** Where a spreadsheet's closing row of totals starts, or `size` if there is none. */
function findTotal(fd: number, firstRow: number, size: number): number {
  const from = Math.max(firstRow, size - HEAD_BYTES);
  const tail = readBytes(fd, from).toString('latin1');
  const total = /[\r\n]"?(grand )?totals?:?"?[,;|\t][^\r\n]*([\r\n][\s,;]*)?$/i.exec(tail);
  return total && /\d/.test(total[0]) ? from + total.index + 1 : size;
}

function findTop(fd: number, offset: number, skipLines: number): Place {
  records.seek(fd, offset, ',', '.');
  for (let line = 0; line < skipLines && line === records.lines(); line++) records.skipLine();
  return { offset: records.offset(), line: 1 + records.lines() };
}

/** A column is numeric if it has a number, and words do not outnumber what was meant as numbers. */
function numericColumns({ rows, width, format }: Dialect): number[] {
  return Array.from({ length: width }, (_, column) => column).filter((column) => {
    const others = rows
      .map(({ fields }) => fields[column])
      .filter((field) => Number.isNaN(parseNumber(field, format)));
    const words = others.filter(isWord).length;
    return others.length < rows.length && words <= rows.length - words - others.filter(isMissing).length;
  });
}

function isWord(field: string): boolean {
  return !isMissing(field) && !startsLikeNumber(field);
}

/**
 * The index in the sample of the first row, and the headers above it, nearest first. A line that may be a
 * faulty row counts as a row, so that it is reported as an error and never dropped.
 */
function findFirstRow(dialect: Dialect, numeric: number[]): { first: number; headers: string[][] } {
  const { sample, width, format, delimiter } = dialect;
  const isNumber = (field: string): boolean => !Number.isNaN(parseNumber(field, format));
  const isRow = ({ fields }: SampleRecord): boolean =>
    fields.length === width && numeric.every((column) => isNumber(fields[column]));
  const isTitle = (fields: string[]): boolean => {
    const numbers = fields.filter(isNumber).length;
    if (numbers === 0) return fields.some(isWord);
    const misplaced = numeric.filter((column) => isWord(fields[column] ?? '')).length;
    if (fields.length === width) return misplaced > numbers;
    return (
      (numeric[0] === 0 && isWord(fields[0])) ||
      (misplaced > 0 && fields.filter(isWord).length >= Math.max(2, numbers))
    );
  };
  const clean = sample.findIndex(isRow);
  const above = sample.slice(0, clean < 0 ? sample.indexOf(dialect.rows[0]) : clean);
  const names = above.map((record) => asHeader(record.fields, dialect, numeric));
  const headers = names.filter((header) => header !== undefined).reverse();

  let first = names.findLastIndex(Boolean) + 1;
  for (; first < above.length; first++) {
    const { fields } = above[first];
    if (isComment(fields[0]) || fields.every((field) => /^(|[-=_+]{2,})$/.test(field))) continue;
    if (headers.length > 0 || !isTitle(fields)) break;
  }
  if (headers.length > 0) return { first, headers };

  if (isNumberedHeader(sample[first], dialect, numeric))
    return { first: first + 1, headers: [sample[first].fields] };
  const last = sample[first - 1] as SampleRecord | undefined;
  if (
    last &&
    last.line + 1 === sample[first].line &&
    delimiter !== ' ' &&
    last.fields.length > 1 &&
    last.fields.length !== width
  ) {
    if (last.fields.every((field) => /^[^\s\d#]\S*$/.test(field))) {
      const counts = `the header has ${last.fields.length} fields, but the rows have ${width}`;
      throw new InputError(`${counts}; ${skipHint(last.line)}`, last.line);
    }
  }
  return { first, headers };
}

function asHeader(record: string[], { width, rows }: Dialect, numeric: number[]): string[] | undefined {
  // NumPy writes its header as a comment.
  let fields =
    record[0] === '#' && record.length === width + 1
      ? record.slice(1)
      : record.with(0, record[0].replace(/^# /, ''));
  const counted = rows.every((row, i) => row.fields[0] === `${i + 1}`);
  if (fields.length === width - 1 && width > 2 && counted && rows.length > 2) fields = ['', ...fields];
  if (fields.length > width ? fields.slice(width).some(Boolean) : fields.length <= numeric.at(-1)!)
    return undefined;
  if (fields.length < width && rows[0].fields.slice(fields.length).some(Boolean)) return undefined;
  const names = numeric.map((column) => fields[column]).filter((name, i) => name !== '' || numeric[i] > 0);
  const plausible = names.every((name) => name !== '' && !/^[-+−]?[\d.,]+(e[+-]?\d+)?$/i.test(name));
  return plausible && names.some((name) => isWord(name) && !/^[-=_+]+$/.test(name)) ? fields : undefined;
}

/** Whether the names are years, or pandas' 0, 1, 2 and so on, above rows that are nothing like that. */
function isNumberedHeader(
  record: SampleRecord,
  { rows, width, format }: Dialect,
  numeric: number[],
): boolean {
  const { fields } = record;
  const named = numeric.filter((column) => column > 0 || /^\d+$/.test(fields[0]));
  const from = Number(fields[named[0]]);
  if (fields.length !== width || !named.every((column, i) => fields[column] === `${from + i}`)) return false;
  if (rows.length < 2 || named.length < 2) return false;
  if (from === 0 && fields[0] === '' && numeric[0] === 0) return true;
  const unlike = (row: SampleRecord): boolean =>
    row === record || named.some((column) => !Number.isInteger(parseNumber(row.fields[column], format)));
  const years = from >= 1800 && from <= 2200 && named[0] > 0;
  return named.length > 2 && (years || (from === 0 && rows.length > 20 && rows.every(unlike)));
}

function chooseColumns(list: string, headers: string[][], width: number): number[] {
  const columns = list.split(',').flatMap((entry) => {
    const name = entry.trim();
    const header = headers.find((names) => name && names.includes(name));
    if (header && header.indexOf(name) !== header.lastIndexOf(name)) {
      throw new InputError(`there are several columns named ${quoted(name)}: give --columns a number`);
    }
    if (header) return header.indexOf(name);
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(name) ?? [];
    if (Number(first) >= 1 && Number(first) <= Number(last) && Number(last) <= width) {
      return Array.from({ length: Number(last) - Number(first) + 1 }, (_, i) => Number(first) - 1 + i);
    }
    const names = headers.length > 0 ? `, named ${headers[0].slice(0, 20).map(quoted).join(', ')}` : '';
    throw new InputError(`there is no column ${quoted(name)}: the columns are 1 to ${width}${names}`);
  });
  if (new Set(columns).size < columns.length) throw new InputError('--columns names a column twice');
  return columns;
}
