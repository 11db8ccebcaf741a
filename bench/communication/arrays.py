"""mpi4py's worker for NumPy arrays. It mirrors arrays.ts."""
import numpy as np
from timing import time_calls, total, world
from worker import serve


def lengths(op, length, size):
    part = max(1, length // size)
    whole = part * size
    return {
        "reduceScatter": (whole, part),
        "gather": (part, whole),
        "allgather": (part, whole),
        "scatter": (whole, part),
        "exchange": (whole, whole),
    }.get(op, (length, length))


def operation(comm, op):
    """A function of the input and the output, and whether this rank gets a result."""
    rank, size = comm.rank, comm.size
    partner, after, before = rank ^ 1, (rank + 1) % size, (rank - 1) % size

    def ping(source, target):
        comm.Send(source, partner)
        comm.Recv(target, partner)

    def pong(_, target):
        comm.Recv(target, partner)
        comm.Send(target, partner)

    def broadcast(source, target):
        if rank == 0 and target is not source:
            target[:] = source
        comm.Bcast(target)

    if op == "ping-pong" and partner == size:
        return lambda source, target: None, False
    return {
        "ping-pong": (ping if rank < partner else pong, True),
        "barrier": (lambda source, target: comm.Barrier(), False),
        "broadcast": (broadcast, True),
        "reduce": (comm.Reduce, rank == 0),
        "allreduce": (comm.Allreduce, True),
        "scan": (comm.Scan, True),
        "exscan": (comm.Exscan, rank > 0),
        "reduceScatter": (comm.Reduce_scatter_block, True),
        "gather": (comm.Gather, rank == 0),
        "allgather": (comm.Allgather, True),
        "scatter": (comm.Scatter, True),
        "exchange": (comm.Alltoall, True),
        "permute": (lambda source, target: comm.Sendrecv(source, after, 0, target, before), True),
    }[op]


def measure(request):
    comm = world.Split(world.rank % 2, -world.rank) if request.split else world
    source, output = (np.empty(n, request.type) for n in lengths(request.op, request.length, comm.size))
    call, has_result = operation(comm, request.op)
    target = source if request.op == "broadcast" else output
    # A store through a memoryview is the cheapest that Python has.
    first, length, dtype = memoryview(source), len(target), target.dtype

    def run_into(calls):
        for i in range(calls):
            first[0] = i & 7
            call(source, target)

    def run_new(calls):
        for i in range(calls):
            first[0] = i & 7
            call(source, np.empty(length, dtype))

    def rewrite(value):
        source.fill(value)
        output.fill(value)

    value = time_calls(run_into if request.into or not has_result else run_new, request, rewrite)

    rewrite(0)
    source[:] = np.resize(np.roll(np.arange(1, 12), -3 * comm.rank), len(source))
    call(source, target)
    digest = target @ np.resize(np.arange(1.0, 252), length) if has_result else 0
    return value, total(digest)


serve(measure, world.rank == 0)
