// V8 would spend several times as long on optimising the kernel compiler as that takes to run, on threads that hold up
// the ranks. So it is kept from that, unless the program goes on and on compiling.
import { withFlags } from '../system/v8-flags.ts';

let millisecondsLeft = 1000;
let isCompiling = false;

export function compiling<T>(work: () => T): T {
  if (isCompiling || millisecondsLeft < 0) return work();
  const start = performance.now();
  isCompiling = true;
  try {
    return withFlags(['--no-turbofan'], work);
  } finally {
    isCompiling = false;
    millisecondsLeft -= performance.now() - start;
  }
}
