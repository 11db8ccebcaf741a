// The report's timeline. `showTimeline` runs in the browser from its source, so it uses no name from outside.

export interface TimelineData {
  seconds: number;
  /** The colour of a rank outside any span. */
  computing: string;
  colours: [name: string, colour: string][];
  ranks: {
    host: string;
    start: number;
    end: number;
    /** `height` is the part of the row to fill. */
    spans: [start: number, end: number, name: string, detail: string, height: number][];
  }[];
  messages: [source: number, dest: number, sent: number, received: number][];
}

/** As much of the browser's interface as is used here. */
interface Element extends Pick<OffscreenCanvas, 'width' | 'height' | 'getContext'> {
  clientWidth: number;
  textContent: string;
  dataset: Record<string, string>;
  addEventListener(type: string, listener: (event: { offsetX: number; offsetY: number }) => void): void;
}

interface Page {
  getElementById(id: string): Element;
  defaultView: EventTarget & { devicePixelRatio: number };
}

export function showTimeline(
  page: Page,
  data: TimelineData,
  formatSeconds: (seconds: number) => string,
): void {
  const [LEFT, TOP, MOST_LINES] = [150, 20, 400];
  const canvas = page.getElementById('timeline');
  const pointed = page.getElementById('pointed');
  const hint = pointed.textContent;
  const pen = canvas.getContext('2d')!;
  const colours = new Map(data.colours);
  const row = Math.max(2, Math.min(34, Math.floor(640 / data.ranks.length)));
  const thickness = row - Math.ceil(row / 8);
  const height = TOP + row * data.ranks.length;
  let [from, to] = [0, data.seconds || 1];
  let dragStart: number | undefined;

  const xOf = (time: number): number => LEFT + ((time - from) / (to - from)) * (canvas.clientWidth - LEFT);
  const timeAt = (x: number): number =>
    from + (Math.max(0, x - LEFT) / (canvas.clientWidth - LEFT)) * (to - from);

  function fill(start: number, end: number, rank: number, colour: string, part: number): void {
    if (end < from || start > to) return;
    const [left, right] = [xOf(Math.max(start, from)), xOf(Math.min(end, to))];
    pen.fillStyle = colour;
    pen.fillRect(left, TOP + rank * row + thickness * (1 - part), right - left, thickness * part);
  }

  function drawAxis(): void {
    const rough = (to - from) / 8;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].find((factor) => factor * power >= rough)! * power;
    const first = Math.ceil(from / step) * step;
    pen.fillStyle = '#5b6570';
    for (let tick = 0; first + tick * step < to; tick++) {
      const x = xOf(first + tick * step);
      const label =
        first > 0 && tick > 0 ? `+${formatSeconds(tick * step)}` : formatSeconds(first + tick * step);
      pen.fillRect(x, 4, 1, TOP - 6);
      pen.fillText(label, x + 4, TOP / 2);
    }
  }

  function drawMessages(): void {
    const inView = data.messages.filter(([, , sent, received]) => received >= from && sent <= to);
    if (inView.length > MOST_LINES) return;
    pen.strokeStyle = pen.fillStyle = '#1d2329';
    pen.lineWidth = 0.6;
    pen.beginPath();
    for (const [source, dest, sent, received] of inView) {
      const [x, y] = [xOf(received), TOP + dest * row + thickness / 2];
      pen.moveTo(xOf(sent), TOP + source * row + thickness / 2);
      pen.lineTo(x, y);
      pen.fillRect(x - 1.5, y - 1.5, 3, 3);
    }
    pen.stroke();
    pen.clearRect(0, TOP, LEFT, height);
  }

  function draw(): void {
    const scale = page.defaultView.devicePixelRatio;
    [canvas.width, canvas.height] = [canvas.clientWidth * scale, height * scale];
    pen.scale(scale, scale);
    pen.font = '12px system-ui, sans-serif';
    pen.textBaseline = 'middle';
    drawAxis();
    data.ranks.forEach(({ start, end, spans }, rank) => {
      fill(start, end, rank, data.computing, 1);
      for (const span of spans) fill(span[0], span[1], rank, colours.get(span[2])!, span[4]);
    });
    drawMessages();
    pen.fillStyle = '#1d2329';
    const every = 2 ** Math.max(0, Math.ceil(Math.log2(14 / row)));
    data.ranks.forEach(({ host }, rank) => {
      if (rank % every === 0) pen.fillText(`${rank}  ${host}`, 0, TOP + rank * row + thickness / 2, LEFT - 8);
    });
    canvas.dataset.view = `${from} ${to}`;
  }

  function describe(x: number, y: number): string {
    const rank = Math.floor((y - TOP) / row);
    if (x < LEFT || !data.ranks[rank]) return hint;
    const time = timeAt(x);
    const span = data.ranks[rank].spans.findLast(([start, end]) => start <= time && time <= end);
    const place = `Rank ${rank} on ${data.ranks[rank].host} at ${formatSeconds(time)}`;
    return span ? `${place}: ${span[2]} ${span[3]}, for ${formatSeconds(span[1] - span[0])}` : place;
  }

  canvas.addEventListener('pointerdown', ({ offsetX }) => (dragStart = offsetX));
  canvas.addEventListener('pointermove', ({ offsetX, offsetY }) => {
    pointed.textContent = describe(offsetX, offsetY);
    if (dragStart === undefined) return;
    draw();
    pen.fillStyle = '#1d232930';
    pen.fillRect(dragStart, TOP, offsetX - dragStart, height);
  });
  for (const type of ['pointerup', 'pointerleave']) {
    canvas.addEventListener(type, ({ offsetX }) => {
      const [first, last] = [dragStart ?? offsetX, offsetX].sort((a, b) => a - b);
      if (last - first > 4 && timeAt(last) - timeAt(first) > 1e-8) [from, to] = [timeAt(first), timeAt(last)];
      dragStart = undefined;
      draw();
    });
  }
  canvas.addEventListener('dblclick', () => {
    [from, to] = [0, data.seconds || 1];
    draw();
  });
  page.defaultView.addEventListener('resize', draw);
  draw();
}
