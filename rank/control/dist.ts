// Finds the bundled files of this installation, from whichever of them this code ended up in.
import { join } from 'node:path';

export function distPath(path: string): string {
  const here = `${import.meta.dirname}/`;
  return join(here.slice(0, here.lastIndexOf('/dist/')), 'dist', path);
}
