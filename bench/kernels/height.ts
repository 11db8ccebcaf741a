// The integrand of pi, for the benchmarks of every device.
import { kernel } from 'tsmpi';

export const height = kernel((item, width: number) => {
  const x = (item.globalId + 0.5) * width;
  return 4 / (1 + x * x);
});
