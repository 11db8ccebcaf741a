// Reads delimited records from any place in a file. It works on bytes and converts plain numbers as it
// goes, since making a string of each field would take several times as long as clustering them.
import { readSync } from 'node:fs';
import { scaleDigits } from './numbers.ts';

/** A space stands for any run of spaces and tabs. */
export type Delimiter = ',' | ';' | '\t' | '|' | ' ';

export interface RecordReader {
  /** Goes to a byte of a file. */
  seek(fd: number, offset: number, delimiter: Delimiter, decimal: string): void;
  /** Passes the next line end, whatever quotes lie before it. */
  skipLine(): void;
  /** Reads a record, and gives the number of its fields: 0 at the end of the file. */
  next(): number;
  /** A field of that record, without its quotes and padding. */
  text(field: number): string;
  /** Each field as a number, or NaN where it takes a closer look at the text to tell. */
  readonly values: Float64Array;
  /** Where the next record starts. */
  offset(): number;
  /** The physical lines passed since `seek`. */
  lines(): number;
}

/** A fault in the record that was to be read next. */
export class MalformedRecord extends Error {}

const MOST_BYTES = 16 << 20;
const MOST_FIELDS = 1 << 20;
const CHUNK_BYTES = 256 << 10;

/** There is only one, because V8 runs loops over the constants of a sole closure several times faster. */
export const records: RecordReader = createRecordReader();

function createRecordReader(): RecordReader {
  const [TAB, LF, CR, SPACE, QUOTE, PLUS, MINUS, ZERO, LETTER_E] = [9, 10, 13, 32, 34, 43, 45, 48, 101];
  const [TEXT, PADDING, DELIMITER, LINE_END] = [0, 1, 2, 3];
  const bytes = Buffer.alloc(MOST_BYTES + 4);
  const view = new DataView(bytes.buffer);
  const roles = new Uint8Array(256);
  const starts = new Int32Array(MOST_FIELDS);
  const ends = new Int32Array(MOST_FIELDS);
  const values = new Float64Array(MOST_FIELDS);
  let file = 0;
  let spaced = false;
  let decimalMark = 0;
  /** The place in the file of `bytes[0]`. */
  let base = 0;
  let cursor = 0;
  /** The end of the last whole line in `bytes`: scans that stop at a line end need no other check. */
  let limit = 0;
  let filled = 0;
  let atEnd = false;
  let lines = 0;

  /** Reads more after the bytes that are left, and says whether there was any. */
  function refill(): boolean {
    if (atEnd) return false;
    bytes.copyWithin(0, cursor, filled);
    base += cursor;
    filled -= cursor;
    cursor = 0;
    const wanted = Math.min(Math.max(CHUNK_BYTES, filled), MOST_BYTES - filled);
    if (wanted === 0) throw new MalformedRecord('the row is longer than 16 MiB, or a quote is never closed');
    const count = readSync(file, bytes, filled, wanted, base + filled);
    filled += count;
    atEnd = count === 0;
    if (atEnd && filled > 0 && bytes[filled - 1] !== LF) bytes[filled++] = LF;
    // The last byte may be the first half of a CRLF.
    limit = bytes[filled - 1] === CR ? filled - 1 : filled;
    while (limit > 0 && roles[bytes[limit - 1]] !== LINE_END) limit--;
    return true;
  }

  function isDigit(at: number): boolean {
    return (bytes[at] - ZERO) >>> 0 <= 9;
  }

  /** Puts the plain number at `start`, or NaN, in `values`, and gives its end. */
  function scanNumber(start: number, field: number): number {
    // Signs are as good as random, so they must not take a branch.
    const negative = +(bytes[start] === MINUS);
    const first = start + (negative | +(bytes[start] === PLUS));
    let at = first;
    let head = 0;
    let tail = 0;
    let tailDigits = 0;
    let exponent = 0;
    while (isDigit(at) && head < 1e14) head = head * 10 + (bytes[at++] - ZERO);
    for (; isDigit(at); tailDigits++) tail = tail * 10 + (bytes[at++] - ZERO);
    let valid = at > first;
    if (bytes[at] === decimalMark) {
      const fraction = ++at;
      for (; head < 1e11; at += 4) {
        const four = view.getInt32(at, true) ^ 0x30303030;
        if ((four | (four + 0x06060606)) & 0xf0f0f0f0) break;
        const pairs = (Math.imul(four, 10) + (four >> 8)) & 0x00ff00ff;
        head = head * 1e4 + ((pairs & 0xff) * 100 + (pairs >> 16));
      }
      while (isDigit(at) && head < 1e14) head = head * 10 + (bytes[at++] - ZERO);
      for (; isDigit(at); tailDigits++) tail = tail * 10 + (bytes[at++] - ZERO);
      exponent = fraction - at;
      valid ||= at > fraction;
    }
    if (valid && (bytes[at] | 32) === LETTER_E) {
      const sign = bytes[++at] === MINUS ? -1 : 1;
      if (bytes[at] === MINUS || bytes[at] === PLUS) at++;
      let power = 0;
      for (valid = false; isDigit(at) && power < 1000; valid = true) {
        power = power * 10 + bytes[at++] - ZERO;
      }
      exponent = sign < 0 ? exponent - power : exponent + power;
    }
    values[field] = valid ? scaleDigits(head, tail, tailDigits, exponent) * (1 - 2 * negative) : Number.NaN;
    return at;
  }

  function skipPadding(at: number): number {
    while (roles[bytes[at]] === PADDING) at++;
    return at;
  }

  function skipSpaces(at: number): number {
    while (bytes[at] === SPACE || bytes[at] === TAB) at++;
    return at;
  }

  function endOfField(at: number): number {
    while (roles[bytes[at]] < DELIMITER) at++;
    return at;
  }

  function afterLineEnd(at: number): number {
    return bytes[at] === CR && bytes[at + 1] === LF ? at + 2 : at + 1;
  }

  /** The line ends inside the quotes of the record being read. */
  let quotedLines = 0;

  /** The end of the field that opens with a quote at `start`, or -1 if it runs past the lines in hand. */
  function scanQuoted(start: number, field: number): number {
    const linesBefore = quotedLines;
    const endOfNumber = scanNumber(start + 1, field);
    let at = endOfNumber;
    for (; at < limit; at++) {
      if (bytes[at] === QUOTE && bytes[++at] !== QUOTE) break;
      if (roles[bytes[at]] === LINE_END && afterLineEnd(at) === at + 1) quotedLines++;
    }
    if (at >= limit) return -1;
    const end = endOfField(at);
    const closed = skipPadding(at) === end;
    // A stray quote would otherwise swallow the rows up to the next one.
    if (!closed && quotedLines > linesBefore) throw new MalformedRecord('a quote is never closed');
    if (!closed || at !== endOfNumber + 1) values[field] = NaN;
    return end;
  }

  /** The number of fields, or -1 if the record runs past the lines in hand. */
  function split(): number {
    let at = spaced ? skipSpaces(cursor) : cursor;
    let field = 0;
    quotedLines = 0;
    for (;;) {
      if (field === MOST_FIELDS) throw new MalformedRecord(`the row has over ${MOST_FIELDS} fields`);
      starts[field] = at = skipPadding(at);
      if (bytes[at] === QUOTE) {
        at = scanQuoted(at, field);
        if (at < 0) return -1;
      } else {
        at = skipPadding(scanNumber(at, field));
        if (roles[bytes[at]] === TEXT) {
          values[field] = NaN;
          at = endOfField(at);
        }
      }
      ends[field++] = at;
      if (spaced) at = skipSpaces(at);
      if (roles[bytes[at]] === LINE_END) break;
      if (!spaced) at++;
    }
    cursor = afterLineEnd(at);
    lines += 1 + quotedLines;
    return field;
  }

  return {
    values,
    seek(fd, offset, delimiter, decimal) {
      roles.fill(TEXT);
      spaced = delimiter === ' ';
      roles[SPACE] = roles[TAB] = spaced ? DELIMITER : PADDING;
      roles[delimiter.charCodeAt(0)] = DELIMITER;
      roles[LF] = roles[CR] = LINE_END;
      // Where commas are both, only quotes tell them apart, and such numbers are left to `text`.
      decimalMark = decimal === delimiter ? -1 : decimal.charCodeAt(0);
      file = fd;
      base = offset;
      cursor = limit = filled = lines = 0;
      atEnd = false;
    },
    skipLine() {
      while (cursor >= limit) if (!refill()) return;
      while (roles[bytes[cursor]] !== LINE_END) cursor++;
      cursor = afterLineEnd(cursor);
      lines++;
    },
    next() {
      do {
        const fields = cursor < limit ? split() : -1;
        if (fields >= 0) return fields;
      } while (refill());
      if (cursor < filled) throw new MalformedRecord('a quote is never closed');
      return 0;
    },
    text(field) {
      const text = bytes.toString('utf8', starts[field], ends[field]).trim();
      return /^".*"$/s.test(text) ? text.slice(1, -1).replaceAll('""', '"').trim() : text;
    },
    offset: () => base + cursor,
    lines: () => lines,
  };
}
