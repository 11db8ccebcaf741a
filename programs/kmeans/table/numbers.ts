// Numbers as people write them.

export interface NumberFormat {
  decimal: '.' | ',';
  /** Whether digits may stand in groups of three, as in 1,234.5 or 1.234,5. */
  grouped: boolean;
}

const PLAIN = { '.': /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i, ',': /^[+-]?(\d+,?\d*|,\d+)(e[+-]?\d+)?$/i };
const GROUPED = {
  '.': /^[+-]?[1-9]\d{0,2}([,'’\s]\d{3})+(\.\d*)?$/,
  ',': /^[+-]?[1-9]\d{0,2}([.'’\s]\d{3})+(,\d*)?$/,
};
const SPREADSHEET_ERROR = /^#(N\/A|[A-Z/0]+[!?])$/;
const GROUP_MARKS = { '.': /[,'’\s]/g, ',': /[.'’\s]/g };

/** NaN for anything but a finite number. */
export function parseNumber(field: string, { decimal, grouped }: NumberFormat): number {
  let text = field.replace('−', '-');
  if (grouped && GROUPED[decimal].test(text)) text = text.replace(GROUP_MARKS[decimal], '');
  const value = PLAIN[decimal].test(text) ? Number(text.replace(',', '.')) : NaN;
  return Number.isFinite(value) ? value : NaN;
}

/** Whether a field is empty, or is one of the words that programs write for no value. */
export function isMissing(field: string): boolean {
  return (
    /^(|-|\.|\?|na|n\/a|[+-]?nan|null|none|[+-]?inf(inity)?)$/i.test(field) || SPREADSHEET_ERROR.test(field)
  );
}

/** Whether a line's first field opens a comment. */
export function isComment(field: string): boolean {
  return field.startsWith('#') && !SPREADSHEET_ERROR.test(field);
}

/** Whether a field that is no number was probably meant as one, like `2.5kg` or `$3`. */
export function startsLikeNumber(field: string): boolean {
  return /^[-+−(<>~$€£¥.,\s]*\d/.test(field);
}

/** Powers of ten up to here are exact. */
const POWERS = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/**
 * The nearest double to (`head` × 10^`tailDigits` + `tail`) × 10^`exponent`, or NaN where that would take
 * more than two doubles of precision. `head` and `tail` are exact.
 */
export function scaleDigits(head: number, tail: number, tailDigits: number, exponent: number): number {
  if (exponent < -22 || exponent > 22) return NaN;
  if (tailDigits === 0) return exponent < 0 ? head / POWERS[-exponent] : head * POWERS[exponent];
  if (tailDigits > 6 || exponent > 0) return NaN;
  const divisor = POWERS[-exponent];
  const digits = head * POWERS[tailDigits];
  const quotient = digits / divisor;
  const lost = productError(head, POWERS[tailDigits]) + tail;
  return quotient + (digits - quotient * divisor - productError(quotient, divisor) + lost) / divisor;
}

/** What rounding takes from `a * b` (Dekker's method). */
function productError(a: number, b: number): number {
  const aHigh = a * 134217729 - (a * 134217729 - a);
  const bHigh = b * 134217729 - (b * 134217729 - b);
  return aHigh * bHigh - a * b + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh);
}
