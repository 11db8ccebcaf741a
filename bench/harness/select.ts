// Picks the cases that a command line asks for.
import { peerName, type Target } from './target.ts';

/**
 * A filter that names a suite or a target adds its cases. Any other narrows them to those with that word in
 * their name or their peer's; `a,b` takes either word. Suites that end up empty are left out.
 */
export function select(suites: Record<string, Target[]>, filters: string[]): Target[][] {
  const terms = filters.map((filter) => filter.toLowerCase());
  const groups = Object.entries(suites).flatMap(([suite, targets]) => [
    suite,
    ...targets.map(({ id }) => id),
  ]);
  const wanted = groups.filter((group) => terms.includes(group.toLowerCase()));
  const words = terms.filter((term) => !wanted.some((group) => group.toLowerCase() === term));

  function narrowed(target: Target): Target {
    const cases = target.cases.filter(({ name }) => {
      const own = `${name} ${peerName(target)}`.toLowerCase().split(/[\s,]+/);
      return words.every((word) => word.split(',').some((choice) => own.includes(choice)));
    });
    return { ...target, cases };
  }

  return Object.entries(suites)
    .map(([suite, targets]) =>
      targets
        .filter(({ id }) => !wanted.length || wanted.includes(suite) || wanted.includes(id))
        .map(narrowed)
        .filter(({ cases }) => cases.length),
    )
    .filter((targets) => targets.length);
}
