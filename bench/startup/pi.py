import numpy as np
from mpi4py import MPI

STEPS = 46080
world = MPI.COMM_WORLD
x = (np.arange(world.rank, STEPS, world.size) + 0.5) / STEPS
pi = world.reduce(float(np.sum(4 / (1 + x * x))) / STEPS)
if world.rank == 0:
    print(pi)
