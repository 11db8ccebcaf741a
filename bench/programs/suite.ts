// Whole workloads: k-means and sorting.
import kmeansTargets from './kmeans-targets.ts';
import sortTargets from './sort-targets.ts';

export default [...kmeansTargets, ...sortTargets];
