// Quantities as people read and write them.

const digits = (value: number): number => Number(value.toPrecision(3));

/** The report's page gets this function as source, so it uses no name from outside. */
export function formatSeconds(seconds: number): string {
  if (seconds >= 999.5) return `${Math.round(seconds)} s`;
  const [scale, unit] =
    seconds >= 0.9995 || seconds === 0 ? [1, 's'] : seconds >= 0.9995e-3 ? [1e3, 'ms'] : [1e6, 'µs'];
  return `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${digits(bytes / 1000 ** power)} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

const NUMBER = String.raw`((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)\s*`;
const SECONDS: Record<string, number> = { ns: 1e-9, us: 1e-6, µs: 1e-6, μs: 1e-6, ms: 1e-3, s: 1, min: 60 };

/** Seconds, or `undefined` unless the text is 0 or a number with a unit. */
export function parseSeconds(text: string): number | undefined {
  if (text === '0') return 0;
  const [, value, unit] = new RegExp(`^${NUMBER}(${Object.keys(SECONDS).join('|')})$`).exec(text) ?? [];
  return value === undefined ? undefined : Number(value) * SECONDS[unit];
}

/** Bytes per second, from `10Gbit`, `10Gbps`, `100MB/s` or `1GiB/s`. A `b` is a bit and a `B` is a byte. */
export function parseBandwidth(text: string): number | undefined {
  const pattern = new RegExp(`^${NUMBER}(?:([kKmMgGtT])(i?))?(bits?|b|B|[bB]ytes?)(?:/s|ps)?$`);
  const [, value, prefix = '', binary, unit] = pattern.exec(text) ?? [];
  if (value === undefined) return undefined;
  const power = ['', 'k', 'm', 'g', 't'].indexOf(prefix.toLowerCase());
  return (Number(value) * (binary ? 1024 : 1000) ** power) / (/^(bits?|b)$/.test(unit) ? 8 : 1);
}
