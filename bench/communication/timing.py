"""How mpi4py is timed: as in timing.ts."""
from statistics import median
from time import perf_counter

import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
UNTIMED_SAMPLES = 8


def time_calls(run, timing, rewrite=None):
    def samples(least, seconds):
        begin = perf_counter()
        taken, slowest = [], np.zeros(2)
        while len(taken) < least or slowest[1] < seconds:
            if rewrite:
                rewrite(len(taken) % 7)
            world.Barrier()
            start = perf_counter()
            run(timing.calls)
            end = perf_counter()
            world.Allreduce(np.array([end - start, end - begin]), slowest, MPI.MAX)
            taken.append(slowest[0] / timing.calls)
        return taken

    samples(UNTIMED_SAMPLES, timing.budget / 6)
    seconds = median(samples(3, timing.budget / 3))
    return seconds / 2 if timing.op == "ping-pong" else seconds


def total(digest):
    """One check from every rank's digest."""
    return world.allreduce(float(digest) * (world.rank + 1))
