// Every suite, by the name that selects it.
import type { Target } from './harness/target.ts';

export const SUITES: Record<string, Target[]> = {
  communication: (await import('./communication/suite.ts')).default,
  kernels: (await import('./kernels/suite.ts')).default,
  programs: (await import('./programs/suite.ts')).default,
  gpu: (await import('./gpu/suite.ts')).default,
  startup: (await import('./startup/suite.ts')).default,
  hosts: (await import('./hosts/suite.ts')).default,
  sweep: (await import('./communication/sweep.ts')).default,
  breadth: (await import('./communication/breadth.ts')).default,
};
