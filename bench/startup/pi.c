#include <mpi.h>
#include <stdio.h>

enum { STEPS = 46080 };

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  double part = 0, sum;
  for (int i = rank; i < STEPS; i += size) {
    double x = (i + 0.5) / STEPS;
    part += 4 / (1 + x * x);
  }
  MPI_Reduce(&part, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%.15f\n", sum / STEPS);
  MPI_Finalize();
}
