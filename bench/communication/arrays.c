// Open MPI's worker for arrays of doubles. It mirrors arrays.ts and timing.ts.
#include <mpi.h>

#include "worker.h"

#define WORLD MPI_COMM_WORLD
enum { MOST_SAMPLES = 1 << 16, UNTIMED_SAMPLES = 8 };
enum { PING_PONG, BARRIER, BROADCAST, REDUCE, ALLREDUCE, SCAN, EXSCAN, REDUCE_SCATTER, GATHER, ALLGATHER, SCATTER, EXCHANGE, PERMUTE };
static const char *NAMES[] = {"ping-pong", "barrier", "broadcast", "reduce", "allreduce", "scan", "exscan",
                              "reduceScatter", "gather", "allgather", "scatter", "exchange", "permute"};

static int rank, size, op, in_length, out_length, part;
static double *in, *out;

// Gives the array that holds this rank's result, if it has one.
static double *call(void) {
  int partner = rank ^ 1;
  switch (op) {
    case PING_PONG:
      if (partner == size) return NULL;
      if (rank < partner) MPI_Send(in, in_length, MPI_DOUBLE, partner, 0, WORLD);
      MPI_Recv(out, out_length, MPI_DOUBLE, partner, 0, WORLD, MPI_STATUS_IGNORE);
      if (rank > partner) MPI_Send(out, out_length, MPI_DOUBLE, partner, 0, WORLD);
      return out;
    case BARRIER: MPI_Barrier(WORLD); return NULL;
    case BROADCAST: MPI_Bcast(in, in_length, MPI_DOUBLE, 0, WORLD); return in;
    case REDUCE: MPI_Reduce(in, out, in_length, MPI_DOUBLE, MPI_SUM, 0, WORLD); return rank ? NULL : out;
    case ALLREDUCE: MPI_Allreduce(in, out, in_length, MPI_DOUBLE, MPI_SUM, WORLD); return out;
    case SCAN: MPI_Scan(in, out, in_length, MPI_DOUBLE, MPI_SUM, WORLD); return out;
    case EXSCAN: MPI_Exscan(in, out, in_length, MPI_DOUBLE, MPI_SUM, WORLD); return rank ? out : NULL;
    case REDUCE_SCATTER: MPI_Reduce_scatter_block(in, out, part, MPI_DOUBLE, MPI_SUM, WORLD); return out;
    case GATHER: MPI_Gather(in, part, MPI_DOUBLE, out, part, MPI_DOUBLE, 0, WORLD); return rank ? NULL : out;
    case ALLGATHER: MPI_Allgather(in, part, MPI_DOUBLE, out, part, MPI_DOUBLE, WORLD); return out;
    case SCATTER: MPI_Scatter(in, part, MPI_DOUBLE, out, part, MPI_DOUBLE, 0, WORLD); return out;
    case EXCHANGE: MPI_Alltoall(in, part, MPI_DOUBLE, out, part, MPI_DOUBLE, WORLD); return out;
    default:
      MPI_Sendrecv(in, in_length, MPI_DOUBLE, (rank + 1) % size, 0, out, out_length, MPI_DOUBLE,
                   (rank + size - 1) % size, 0, WORLD, MPI_STATUS_IGNORE);
      return out;
  }
}

static void rewrite(double value) {
  for (int i = 0; i < in_length; i++) in[i] = value;
  for (int i = 0; i < out_length; i++) out[i] = value;
}

static double median_of_samples(int calls, int least, double seconds) {
  static double taken[MOST_SAMPLES];
  double begin = now(), slowest[2] = {0, 0};
  int count = 0;
  while (count < least || (slowest[1] < seconds && count < MOST_SAMPLES)) {
    rewrite(count % 7);
    MPI_Barrier(WORLD);
    double start = now();
    for (int i = 0; i < calls; i++) {
      in[0] = i & 7;
      call();
    }
    double end = now(), own[2] = {end - start, end - begin};
    MPI_Allreduce(own, slowest, 2, MPI_DOUBLE, MPI_MAX, WORLD);
    taken[count++] = slowest[0] / calls;
  }
  return median(taken, count);
}

static double check(void) {
  rewrite(0);
  for (int i = 0; i < in_length; i++) in[i] = (i + 3 * rank) % 11 + 1;
  double *result = call(), digest = 0, total;
  for (int i = 0; result && i < out_length; i++) digest += result[i] * (i % 251 + 1);
  digest *= rank + 1;
  MPI_Allreduce(&digest, &total, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  return total;
}

static Measurement measure(const char *input) {
  for (op = 0; !is(input, "op", NAMES[op]);) op++;
  int length = number(input, "length"), calls = number(input, "calls");
  part = length < size ? 1 : length / size;
  if (op >= REDUCE_SCATTER && op <= EXCHANGE) length = part * size;
  in_length = op == GATHER || op == ALLGATHER ? part : length;
  out_length = op == REDUCE_SCATTER || op == SCATTER ? part : length;
  in = malloc(in_length * sizeof *in);
  out = malloc(out_length * sizeof *out);

  double budget = number(input, "budget");
  median_of_samples(calls, UNTIMED_SAMPLES, budget / 6);
  Measurement result = {median_of_samples(calls, 3, budget / 3) / (op == PING_PONG ? 2 : 1)};
  result.check = check();
  free(in);
  free(out);
  return result;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  serve(argv[argc - 1], measure, rank == 0);
  MPI_Finalize();
}
