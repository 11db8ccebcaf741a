// Every suite, by the name that selects it.
import type { Target } from './harness/target.ts';

export const SUITES: Record<string, Target[]> = {
  startup: (await import('./startup/suite.ts')).default,
};
