// Removes the operations and phis on which no effect depends.
import { isPure, jumpsIn, regionsOf, usedValues, walk, type Label, type Program } from './ir.ts';

export function prune({ main }: Program): void {
  const used = usedValues(main);
  const labels = new Set<Label>();
  for (const { label, args } of jumpsIn(main)) {
    labels.add(label);
    args.splice(0, args.length, ...args.filter((_, at) => used.has(label.values[at])));
  }
  for (const label of labels) label.values = label.values.filter((phi) => used.has(phi));
  walk(main, (construct) => {
    if (construct.kind === 'value') return;
    for (const region of regionsOf(construct))
      region.body = region.body.filter((each) => !isPure(each) || used.has(each));
  });
}
