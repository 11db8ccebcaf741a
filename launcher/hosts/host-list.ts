// Reads hosts and their slots from --host options and from hostfiles.
import { readFileSync } from 'node:fs';
import { usageError } from '../errors.ts';
import { readCount } from '../options/table.ts';

export interface ListedHost {
  host: string;
  user?: string;
  /** Absent for as many as the host has cores. */
  slots?: number;
}

/** A name never starts with a dash, so that ssh cannot take it for an option. */
const ENTRY = /^(?:([\w][\w.@+-]*)@)?(\w[\w.-]*)(?::(.*))?$/;

function readEntry(text: string, place: string, slotsText?: string): ListedHost {
  const match = ENTRY.exec(text);
  if (!match) throw usageError(`${place}: '${text}' is not a host, as in name, name:4 or user@name`);
  const [, user, host, countText = slotsText] = match;
  if (match[3] !== undefined && slotsText !== undefined)
    throw usageError(`${place}: the slots are given twice`);
  const slots = countText === undefined ? undefined : readCount(countText);
  if (countText !== undefined && !slots) {
    throw usageError(`${place}: the slots of ${host} must be a whole number above 0, not '${countText}'`);
  }
  return { host, user, slots };
}

/** A repeated host keeps its first place. Each mention without a count is one slot. */
function addUp(entries: ListedHost[]): ListedHost[] {
  const hosts = new Map<string, ListedHost>();
  for (const { host, user, slots = 1 } of entries) {
    const before = hosts.get(host);
    hosts.set(host, { host, user: before?.user ?? user, slots: (before?.slots ?? 0) + slots });
  }
  return [...hosts.values()];
}

export function readHostLists(lists: string[]): ListedHost[] {
  return addUp(lists.flatMap((list) => list.split(',')).map((text) => readEntry(text.trim(), '--host')));
}

function readText(path: string): string {
  try {
    const bytes = readFileSync(path);
    // Windows PowerShell saves text as UTF-16.
    return bytes.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf16le' : 'utf8');
  } catch (error) {
    throw usageError(`cannot read the hostfile: ${(error as Error).message}`);
  }
}

export function readHostfile(path: string): ListedHost[] {
  const entries = readText(path)
    .split(/\r\n?|\n/)
    .flatMap((line, index) => {
      const place = `${path}, line ${index + 1}`;
      const [name, ...settings] = line
        .replace(/#.*/, '')
        .replace(/\s*=\s*/g, '=')
        .trim()
        .split(/\s+/);
      if (!name) return [];
      const stray = settings.find((setting) => !/^(slots|max[_-]slots)=/.test(setting));
      if (stray) throw usageError(`${place}: expected slots=N after the host, not '${stray}'`);
      const slots = settings.find((setting) => setting.startsWith('slots')) ?? settings[0];
      return [readEntry(name, place, slots?.split('=')[1])];
    });
  if (!entries.length) throw usageError(`the hostfile ${path} names no host`);
  // A file without repeats lists machines; one with repeats, as schedulers write it, lists slots.
  const merged = addUp(entries);
  return merged.length === entries.length ? entries : merged;
}
