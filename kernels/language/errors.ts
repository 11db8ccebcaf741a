// Errors that point at the user's own text. Finding a function's file is slow, so only errors do it.
import { readFileSync } from 'node:fs';
import type * as Inspector from 'node:inspector';
import { createRequire, findSourceMap, SourceMap, type SourceMapPayload } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { AnyFunction } from '../kernel.ts';
import type { Site } from './source.ts';

/** Lines and columns count from 0. */
interface Place {
  file: string;
  line: number;
  column: number;
  text: string | undefined;
}

const LINE_BREAK = /\r\n|[\n\r\u2028\u2029]/;
/** The most of a long line, such as a minified one, that is shown on each side of the caret. */
const CONTEXT = 100;

export function errorAt(site: Site, problem: string, Kind: ErrorConstructor = Error): Error {
  let outermost = site;
  const lines = [excerpt(site, 'at')];
  while (outermost.caller) lines.push(excerpt((outermost = outermost.caller), 'called from'));
  const { name } = outermost.source.fn;
  return new Kind(`${name ? `kernel ${name}` : 'kernel'}: ${problem}\n${lines.join('\n')}`);
}

/** The file and line of a site. */
export function lineOf(site: Site): string {
  const { file, line } = locate(site);
  return `${file}:${line + 1}`;
}

function excerpt(site: Site, lead: string): string {
  const { file, line, column, text = '' } = locate(site);
  const { name } = site.source.fn;
  const where = `${file}:${line + 1}:${column + 1}`;
  const before = text.slice(Math.max(0, column - CONTEXT), column).trimStart();
  return [
    `  ${lead} ${name ? `${name} (${where})` : where}`,
    `    ${before}${text.slice(column, column + CONTEXT)}`,
    `    ${before.replace(/[^\t]/g, ' ')}^`,
  ].join('\n');
}

function locate({ source, position }: Site): Place {
  const { text, node, fn } = source;
  const script = scriptOf(fn);
  // V8 places a function at its parameter list.
  const start = node.type === 'ArrowFunctionExpression' ? node.start : text.indexOf('(', node.start);
  const passed = text.slice(start, position).split(LINE_BREAK);
  const offset = passed.at(-1)!.length;
  const line = script.line + passed.length - 1;
  const column = passed.length > 1 ? offset : script.column + offset;
  const written = script.url ? placeInFile(script.url, line, column) : undefined;
  if (written?.text !== undefined) return written;
  const before = text.slice(0, position).split(LINE_BREAK).at(-1)!;
  const own = before + text.slice(position).split(LINE_BREAK)[0];
  return { file: script.url || '<anonymous>', line, column: before.length, text: own };
}

function placeInFile(url: string, line: number, column: number): Place {
  const address = /^[a-z]{2,}:/.test(url) ? new URL(url) : pathToFileURL(url);
  const content = read(address);
  const { map, base } = sourceMapOf(url, address, content);
  const entry = map?.findEntry(line, column);
  if (!map || !entry || !('originalSource' in entry)) {
    return { file: shown(address), line, column, text: content?.split(LINE_BREAK)[line] };
  }
  const original = new URL(entry.originalSource, base);
  const { sources, sourcesContent } = map.payload;
  const text = sourcesContent?.[sources.indexOf(entry.originalSource)] ?? read(original);
  return {
    file: shown(original),
    line: entry.originalLine,
    column: entry.originalColumn,
    text: text?.split(LINE_BREAK)[entry.originalLine],
  };
}

/** The map that Node has for a script, or else the one that the script's file names. */
function sourceMapOf(url: string, address: URL, content = ''): { map?: SourceMap; base: URL } {
  const loaded = findSourceMap(url);
  if (loaded) return { map: loaded, base: address };
  const link = /\/\/# sourceMappingURL=(\S+)\s*$/.exec(content)?.[1];
  const inline = link?.startsWith('data:');
  const base = link && !inline ? new URL(link, address) : address;
  const json = link && (inline ? Buffer.from(link.split(',')[1], 'base64').toString() : read(base));
  return { map: json ? new SourceMap(JSON.parse(json) as SourceMapPayload) : undefined, base };
}

function read(address: URL): string | undefined {
  try {
    return readFileSync(address, 'utf8');
  } catch {
    return undefined;
  }
}

function shown(address: URL): string {
  return address.protocol === 'file:' ? fileURLToPath(address) : address.href;
}

interface Script {
  url: string;
  line: number;
  column: number;
}

const scripts = new WeakMap<AnyFunction, Script>();

function scriptOf(fn: AnyFunction): Script {
  let script = scripts.get(fn);
  if (!script) scripts.set(fn, (script = inspect(fn)));
  return script;
}

/** Asks V8 without enabling its debugger, which would throw away optimised WebAssembly code. */
function inspect(fn: AnyFunction): Script {
  const { Session } = createRequire(import.meta.url)('node:inspector') as typeof Inspector;
  const session = new Session();
  // A session within the process answers at once.
  const ask = <Answer>(method: string, parameters = {}): Answer => {
    let answer: unknown;
    session.post(method, parameters, (_error, result) => (answer = result));
    return answer as Answer;
  };
  const key = Symbol.for('tsmpi.inspected');
  Reflect.set(globalThis, key, fn);
  session.connect();
  try {
    const expression = `globalThis[Symbol.for('${key.description}')]`;
    const { objectId } = ask<Inspector.Runtime.EvaluateReturnType>('Runtime.evaluate', { expression }).result;
    const { internalProperties } = ask<Inspector.Runtime.GetPropertiesReturnType>('Runtime.getProperties', {
      objectId,
      ownProperties: true,
    });
    const found = internalProperties!.find(({ name }) => name === '[[FunctionLocation]]');
    const { scriptId, lineNumber, columnNumber = 0 } = found!.value!.value as Inspector.Debugger.Location;
    const all = ask<Inspector.Profiler.GetBestEffortCoverageReturnType>(
      'Profiler.getBestEffortCoverage',
    ).result;
    const url = all.find((script) => script.scriptId === scriptId)?.url ?? '';
    return { url, line: lineNumber, column: columnNumber };
  } finally {
    session.disconnect();
    Reflect.deleteProperty(globalThis, key);
  }
}
