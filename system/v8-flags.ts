import { setFlagsFromString } from 'node:v8';

function nameOf(flag: string): string {
  return flag
    .replaceAll('_', '-')
    .replace(/^--(no-?)?/, '')
    .replace(/^opt$/, 'turbofan');
}

/** Runs `work` with switches such as `--no-liftoff` set against their defaults, and then puts back how Node began. */
export function withFlags<T>(flags: readonly string[], work: () => T): T {
  const names = flags.map(nameOf);
  setFlagsFromString(flags.join(' '));
  try {
    return work();
  } finally {
    const defaults = flags.map((flag, at) => (flag.startsWith('--no-') ? '--' : '--no-') + names[at]);
    const given = process.execArgv.filter((flag) => flag.startsWith('--') && names.includes(nameOf(flag)));
    setFlagsFromString([...defaults, ...given].join(' '));
  }
}
