// HTML in which names stay text, and the report's style sheet.

export class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

type Part = string | number | Markup | Markup[];

function textOf(part: Part): string {
  if (Array.isArray(part)) return part.map(textOf).join('');
  if (part instanceof Markup) return part.text;
  return String(part).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template that escapes all but markup. */
export function html(strings: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(String.raw({ raw: strings }, ...parts.map(textOf)));
}

export const STYLE = new Markup(`<style>
body { font: 14px/1.4 system-ui, sans-serif; color: #1d2329; background: #fff; max-width: 1240px; margin: 24px auto; padding: 0 20px }
h1 { font-size: 22px; margin: 0 0 8px; overflow-wrap: anywhere }
h2 { font-size: 16px; margin: 24px 0 8px }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 16px; margin: 0 }
dt, .hint { color: #5b6570 }
dd { margin: 0; overflow-wrap: anywhere; white-space: pre-wrap }
.hint { font-size: 13px; margin: 6px 0; min-height: 18px }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; margin: 0 0 6px }
i { display: inline-block; width: 11px; height: 11px; margin-right: 6px; border-radius: 2px }
canvas { width: 100%; display: block; cursor: crosshair; touch-action: pan-y }
main { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(560px, 100%), 1fr)); gap: 0 40px }
section, .scroll { overflow: auto }
.scroll { max-height: 540px }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; padding: 3px 12px 3px 0; border-bottom: 1px solid #e3e6e9; white-space: nowrap }
#calls td:first-child, #blame td:first-child { white-space: normal; overflow-wrap: anywhere }
th { font-size: 13px; position: sticky; top: 0; background: #fff }
.bar { display: inline-block; width: 80px; height: 9px; margin-right: 8px; background: #edf0f2 }
.bar b { display: block; height: 100%; max-width: 100%; background: #55677a }
.matrix { display: grid; font-size: 12px }
.matrix > * { display: flex; align-items: center; justify-content: center; font-weight: normal }
.matrix span { background: #f6f7f8; outline: 0.5px solid #fff }
</style>`);
