// The side of the harness that runs in a C worker. An input is one line of flat JSON.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
  double value, check;
} Measurement;

static inline const char *field(const char *input, const char *name) {
  char key[64];
  snprintf(key, sizeof key, "\"%s\":", name);
  const char *found = strstr(input, key);
  return found ? found + strlen(key) : "";
}

static inline double number(const char *input, const char *name) { return atof(field(input, name)); }

// Whether a field of the input is this string.
static inline int is(const char *input, const char *name, const char *text) {
  char quoted[64];
  return !strncmp(field(input, name), quoted, snprintf(quoted, sizeof quoted, "\"%s\"", text));
}

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static inline int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double median(double *values, int count) {
  qsort(values, count, sizeof *values, ascending);
  return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

// Measures each line of the file at `path`, which is the program's last argument.
static inline void serve(const char *path, Measurement (*measure)(const char *input), int report) {
  FILE *inputs = fopen(path, "r");
  for (char line[4096]; fgets(line, sizeof line, inputs);) {
    Measurement result = measure(line);
    if (report) printf("{\"value\":%.9g,\"check\":%.17g}\n", result.value, result.check);
  }
  fclose(inputs);
}
