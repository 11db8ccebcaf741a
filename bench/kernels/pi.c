// pi by the midpoint rule.
#include "worker.h"

static Measurement measure(const char *input) {
  long steps = number(input, "length");
  double start = now(), width = 1.0 / steps, sum = 0;
  for (long step = 0; step < steps; step++) {
    double x = (step + 0.5) * width;
    sum += 4 / (1 + x * x);
  }
  volatile double pi = sum * width;
  return (Measurement){now() - start, pi};
}

int main(int argc, char **argv) { serve(argv[argc - 1], measure, 1); }
