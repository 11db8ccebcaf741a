// Verdicts as Markdown tables, which also read well in a terminal.
import { meets, ratioOf, type Result, type Verdict } from './results.ts';
import { peerName, type Target } from './target.ts';

const digits = (value: number): string => `${Number(value.toPrecision(3))}`;
const times = (ratio: number | undefined): string => (ratio === undefined ? '' : `${digits(ratio)}×`);

export function quantity(value: number | undefined, unit?: string): string {
  if (value === undefined) return '';
  if (unit) return `${digits(value)} ${unit}`;
  if (value < 1e-3) return `${digits(value * 1e6)} µs`;
  return value < 1 ? `${digits(value * 1e3)} ms` : `${digits(value)} s`;
}

export function table(header: string[], rows: string[][]): string {
  const widths = header.map((title, i) => Math.max(3, title.length, ...rows.map((row) => row[i].length)));
  const line = (cells: string[]): string =>
    `| ${cells.map((cell, i) => cell.padEnd(widths[i])).join(' | ')} |`;
  return [header, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}

export const TARGET_COLUMNS = ['#', 'Work', 'Peer', 'Target', 'Measured', 'Result'];

export function targetRow({ target, figures, status }: Verdict): string[] {
  const show = (figure: number): string => (peerName(target) ? times(figure) : quantity(figure, target.unit));
  let measured = figures ? show(figures.least) : '';
  if (figures && figures.least !== figures.most) {
    measured += ` to ${show(figures.most)}${peerName(target) ? `, mean ${show(figures.mean)}` : ''}`;
  }
  return [target.id, target.work, peerName(target), goalOf(target), measured, status];
}

function goalOf({ speedup, limit, mean, unit }: Target): string {
  if (limit !== undefined) return `≤ ${quantity(limit, unit)}`;
  return speedup === undefined ? '' : `${mean ? 'mean ' : ''}≥ ${times(speedup)}`;
}

/** Every case of a target, in its own order or with the worst ratio first. */
export function caseTable({ target, results }: Verdict, worstFirst: boolean): string {
  const ordered = worstFirst ? results.toSorted((a, b) => (ratioOf(a) ?? 0) - (ratioOf(b) ?? 0)) : results;
  const rows = ordered.map((result) => [
    result.case,
    quantity(result.ours, target.unit),
    quantity(result.theirs, target.unit),
    times(ratioOf(result)),
    remark(target, result),
  ]);
  return table([`${target.id} ${target.work}`, 'tsmpi', peerName(target), 'Ratio', ''], rows);
}

function remark(target: Target, result: Result): string {
  if (result.error) return result.error;
  if (result.missing) return `${result.missing} is missing`;
  return target.mean || meets(target, ratioOf(result) ?? result.ours!) ? '' : 'missed';
}
