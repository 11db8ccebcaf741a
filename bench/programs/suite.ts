// Whole workloads: k-means and sorting.
import sortTargets from './sort-targets.ts';

export default [...sortTargets];
