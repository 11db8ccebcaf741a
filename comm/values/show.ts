import { inspect } from 'node:util';

/** A user's value, short enough for an error message. */
export function show(value: unknown): string {
  return inspect(value, { depth: 1, maxArrayLength: 8, maxStringLength: 40, breakLength: Infinity });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : show(error);
}

export function traceOf(error: unknown): string {
  return (error instanceof Error && error.stack) || messageOf(error);
}

export function checkWhole(value: unknown, name: string, least = 0, most = Number.MAX_SAFE_INTEGER): number {
  if (Number.isInteger(value) && (value as number) >= least && (value as number) <= most)
    return value as number;
  const range =
    most < Number.MAX_SAFE_INTEGER ? ` from ${least} to ${most}` : least > 0 ? ` from ${least}` : '';
  throw new RangeError(`\`${name}\` must be a whole number${range}, not ${show(value)}`);
}

export function areOptions(options: unknown): options is object {
  return typeof options === 'object' && options !== null && !ArrayBuffer.isView(options);
}

/** Throws if a tag, root, array or function was given by position, as MPI takes them. It would be ignored. */
export function checkOptions(options: unknown): void {
  if (options === undefined || options === null || areOptions(options)) return;
  throw new TypeError(`options go in an object, such as { tag }, { root } or { into }, not ${show(options)}`);
}
