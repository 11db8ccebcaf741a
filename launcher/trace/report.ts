// A trace as one HTML page that needs nothing else.
import type { CallTotal } from '../../rank/trace/batch.ts';
import { counted, formatBytes, formatSeconds } from '../units.ts';
import { blame, type Blame } from './blame.ts';
import { addTotal, type Trace } from './collector.ts';
import { html, Markup, STYLE } from './markup.ts';
import { showTimeline, type TimelineData } from './timeline.ts';

const COMPUTING = '#cfe3cd';
const WORK_COLOURS = ['#3f9a4d', '#1f6f54', '#7fb239', '#2a9d8f'];
const CALL_COLOURS = ['#e0652b', '#3b7dd8', '#b8489c', '#e3a81b', '#7a5cc9', '#c9363c', '#35a9c9', '#96623d'];
const MOST_BLAMED = 8;
const MOST_MATRIX_CELLS = 64;

/** `facts` head the page, in their order. */
export function report(trace: Trace, title: string, facts: Record<string, string>): string {
  const byName = new Map<string, CallTotal>();
  for (const { totals } of trace.ranks) for (const [name, total] of totals) addTotal(byName, name, total);
  const totals = [...byName].sort((a, b) => b[1].seconds - a[1].seconds);
  const colours = coloursOf(trace, totals);
  const waiting = blame(trace.ranks);
  const rankSeconds = trace.ranks.reduce((sum, { start, end }) => sum + end - start, 0);
  const waited = waiting.waited.reduce((a, b) => a + b, 0);
  const allFacts = {
    ...facts,
    'Run time': `${formatSeconds(trace.seconds)}, of which the ranks waited ${percent(waited, rankSeconds)}`,
  };
  const legend = [['computing', COMPUTING], ...colours];
  // No `<` may stand in a script, whatever the names hold.
  const data = JSON.stringify(timelineData(trace, colours)).replaceAll('<', '\\u003c');
  const script = `(${showTimeline.toString()})(document, ${data}, ${formatSeconds.toString()})`;

  return html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width" />
      <title>${title}: trace</title>
      <link rel="icon" href="data:," />
      ${STYLE}
      <h1>${title}</h1>
      <dl>
        ${Object.entries(allFacts).map(
          ([name, value]) =>
            html`<dt>${name}</dt>
              <dd>${value}</dd>`,
        )}
      </dl>
      <h2>Timeline</h2>
      <p class="legend">${legend.map(([name, colour]) => html`<span>${swatch(colour)}${name}</span>`)}</p>
      <canvas id="timeline" role="img" aria-label="What each rank did over time"></canvas>
      <p id="pointed" class="hint">
        Drag to zoom in, double-click to zoom out, and point at a span to name it. Messages appear as lines
        once few are in view.
      </p>
      <main>
        <section id="blame">
          <h2>Which rank the others waited for</h2>
          ${blameTable(trace, waiting, waited)}
        </section>
        <section id="calls">
          <h2>Time by call</h2>
          ${callTable(totals, colours, rankSeconds)}
        </section>
        <section id="traffic">
          <h2>Traffic from rank to rank</h2>
          ${trafficMatrix(trace)}
        </section>
        <section id="ranks">
          <h2>Ranks</h2>
          ${rankTable(trace, waiting)}
        </section>
      </main>
      ${new Markup(`<script>${script}</script>`)}
    </html> `.text;
}

function percent(part: number, whole: number): string {
  return `${whole > 0 ? Math.round((100 * part) / whole) : 0}%`;
}

function swatch(colour: string): Markup {
  return html`<i style="background:${colour}"></i>`;
}

function bar(part: number, whole: number): Markup {
  return html`<span class="bar"><b style="width:${percent(part, whole)}"></b></span>${percent(part, whole)}`;
}

function table(header: string[], rows: (string | number | Markup)[][]): Markup {
  const body = rows.map(
    (row) =>
      html`<tr>
        ${row.map((cell) => html`<td>${cell}</td>`)}
      </tr>`,
  );
  return html`<table>
    <tr>
      ${header.map((title) => html`<th>${title}</th>`)}
    </tr>
    ${body}
  </table>`;
}

/** Greens for work and other colours for calls, the longest first. */
function coloursOf({ ranks }: Trace, totals: [string, CallTotal][]): Map<string, string> {
  const kinds = new Map(ranks.flatMap(({ spans }) => spans.map(({ name, kind }) => [name, kind] as const)));
  const colours = new Map<string, string>();
  let [works, calls] = [0, 0];
  for (const [name] of totals) {
    const isWork = kinds.get(name) === 'work';
    colours.set(
      name,
      isWork ? WORK_COLOURS[works++ % WORK_COLOURS.length] : CALL_COLOURS[calls++ % CALL_COLOURS.length],
    );
  }
  for (const [name, kind] of kinds) if (kind === 'summary') colours.set(name, '#666666');
  return colours;
}

function timelineData({ ranks, messages, seconds }: Trace, colours: Map<string, string>): TimelineData {
  const round = (time: number): number => Math.round(time * 1e9) / 1e9;
  return {
    seconds,
    computing: COMPUTING,
    colours: [...colours],
    ranks: ranks.map(({ host, start, end, spans, waits }) => {
      const shares = new Map(waits.map(([from, , share]) => [from, share]));
      return {
        host,
        start,
        end,
        spans: spans.map((span) => {
          const height = span.kind === 'summary' ? (shares.get(span.start) ?? 0) : 1;
          return [round(span.start), round(span.end), span.name, span.detail, round(height)];
        }),
      };
    }),
    messages: messages.map(({ source, dest, sent, received }) => [
      source,
      dest,
      round(sent),
      round(received),
    ]),
  };
}

function blameTable({ ranks }: Trace, { caused, communication }: Blame, waited: number): Markup {
  if (waited === 0) return html`<p>No rank waited.</p>`;
  const order = ranks.map((_, rank) => rank).sort((a, b) => caused[b] - caused[a]);
  const others = order.slice(MOST_BLAMED);
  const causes = order
    .slice(0, MOST_BLAMED)
    .map((rank): [string, number] => [`rank ${rank} on ${ranks[rank].host}`, caused[rank]]);
  if (others.length > 0)
    causes.push([`${others.length} more`, others.reduce((sum, rank) => sum + caused[rank], 0)]);
  causes.push(['messages under way', communication]);
  const rows = causes.map(([cause, seconds]) => [
    cause,
    formatSeconds(Math.max(0, seconds)),
    bar(seconds, waited),
  ]);
  return html`${table(['Waited for', 'All ranks together', 'Share of waiting'], rows)}
    <p class="hint">
      Waiting is charged to the ranks that were computing meanwhile, or to messages if none was.
    </p>`;
}

function callTable(totals: [string, CallTotal][], colours: Map<string, string>, rankSeconds: number): Markup {
  return table(
    ['Call or kernel', 'Count', 'All ranks together', 'Longest', 'Share of run'],
    totals.map(([name, { count, seconds, longest }]) => [
      html`${swatch(colours.get(name)!)}${name}`,
      count.toLocaleString('en'),
      formatSeconds(seconds),
      formatSeconds(longest),
      bar(seconds, rankSeconds),
    ]),
  );
}

function rankTable({ ranks }: Trace, { waited }: Blame): Markup {
  const rows = ranks.map(({ host, program, start, end }, rank) => [
    rank,
    host,
    program,
    formatSeconds(Math.max(0, end - start - waited[rank])),
    formatSeconds(waited[rank]),
  ]);
  return html`<div class="scroll">${table(['Rank', 'Host', 'Program', 'Computing', 'Waiting'], rows)}</div>`;
}

/** In a large job, a cell stands for a group of consecutive ranks on each side. */
function trafficMatrix({ ranks }: Trace): Markup {
  const group = Math.ceil(ranks.length / MOST_MATRIX_CELLS);
  const side = Math.ceil(ranks.length / group);
  const cells = Array.from({ length: side * side }, () => ({ messages: 0, bytes: 0 }));
  ranks.forEach(({ traffic }, source) => {
    for (const [dest, { messages, bytes }] of traffic) {
      const cell = cells[Math.floor(source / group) * side + Math.floor(dest / group)];
      cell.messages += messages;
      cell.bytes += bytes;
    }
  });
  const most = Math.max(1, ...cells.map(({ bytes }) => bytes));
  const isSmall = side <= 8;
  const indices = Array.from({ length: side }, (_, i) => i);
  const label = (i: number): Markup => html`<b>${side <= 16 || i % 8 === 0 ? i * group : ''}</b>`;

  function cellAt(from: number, to: number): Markup {
    const { messages, bytes } = cells[from * side + to];
    if (messages === 0) return html`<span></span>`;
    const depth = 0.15 + 0.85 * Math.sqrt(bytes / most);
    const style = `background:rgb(22 86 176/${depth.toFixed(2)});color:${depth > 0.55 ? '#fff' : '#000'}`;
    const tip = `${from * group} to ${to * group}: ${formatBytes(bytes)} in ${counted(messages, 'message')}`;
    return html`<span style="${style}" title="${tip}">${isSmall ? formatBytes(bytes) : ''}</span>`;
  }

  const rows = indices.map((from) => html`${label(from)}${indices.map((to) => cellAt(from, to))}`);
  const size = `${Math.min(64, Math.floor(512 / side))}px`;
  const grid = `grid-template:20px repeat(${side},${isSmall ? '36px' : size})/28px repeat(${side},${size})`;
  return html`<div class="matrix" style="${grid}"><b></b>${indices.map(label)}${rows}</div>
    <p class="hint">Rows send and columns receive. The darkest cell is ${formatBytes(most)}.</p>`;
}
