"""mpi4py's worker for plain values, communicators, windows and a task farm. It mirrors values.ts."""
import numpy as np
from mpi4py import MPI
from timing import time_calls, total, world
from worker import serve

rank, size = world.rank, world.size
after, before = (rank + 1) % size, (rank - 1) % size


def record(i):
    return {"id": i + rank, "name": f"item {i}", "weight": i / 2, "tags": [1, 2, 3]}


VALUES = {
    "number": lambda length: rank + 0.5,
    "object": lambda length: record(7),
    "records": lambda length: [record(i) for i in range(length)],
    "numbers": lambda length: [i + rank + 0.5 for i in range(length)],
    "string": lambda length: "x" * (length + rank),
}


def farm(items, work):
    """The usual manager and workers, which is quicker than mpi4py.futures."""
    if rank:
        answer = None
        while task := world.sendrecv(answer, 0, source=0):
            answer = task[0], work(task[1])
        return None
    results, tasks, working, status = [None] * len(items), enumerate(items), size - 1, MPI.Status()
    while working:
        if answer := world.recv(status=status):
            results[answer[0]] = answer[1]
        task = next(tasks, None)
        world.send(task, status.source)
        working -= task is None
    return results


def rank_in(comm):
    own = comm.rank
    comm.Free()
    return own


def value_call(request):
    make = VALUES.get(request.value, lambda length: None)
    data, parts = make(request.length), [make(request.length) for _ in range(size)]
    items = list(range(request.length))

    def ping():
        world.send(data, 1)
        return world.recv(None, 1)

    def farm_once():
        results = farm(items, lambda item: 2 * item)
        world.Barrier()  # Or a worker's next request could reach this farm.
        return results

    return {
        "ping-pong": [ping, lambda: world.send(world.recv(None, 0), 0), lambda: None][min(rank, 2)],
        "sendrecv": lambda: world.sendrecv(data, after, source=before),
        "broadcast": lambda: world.bcast(data),
        "allreduce": lambda: world.allreduce(data),
        "scan": lambda: world.scan(data),
        "gather": lambda: world.gather(data),
        "allgather": lambda: world.allgather(data),
        "scatter": lambda: world.scatter(parts),
        "exchange": lambda: world.alltoall(parts),
        "split": lambda: rank_in(world.Split(rank % 2, -rank)),
        "dup": lambda: rank_in(world.Dup()),
        "map": farm_once,
    }.get(request.op)


def window_call(window, op, length):
    local = np.frombuffer(window.tomemory())[:length]
    local.fill(rank + 1)
    ones, sums, zero, old = np.ones(length), np.empty(length), np.zeros(1), np.zeros(1)
    world.Barrier()

    def get():
        result = np.empty(length)
        window.Get(result, after)
        window.Flush(after)
        return result[-1]

    def put():
        window.Put(ones, after)
        window.Flush(after)

    def fetch_add():
        window.Fetch_and_op(zero, old, after)
        window.Flush(after)
        return old[0]

    def prefix_reduce():
        np.cumsum(local, out=sums)
        if offset := world.exscan(float(sums[-1])):
            np.add(sums, offset, out=sums)
        return sums[-1]

    return {
        "get": get,
        "put": put,
        "fetchAdd": fetch_add,
        "reduce": lambda: world.allreduce(float(local.sum())),
        "prefixReduce": prefix_reduce,
    }[op]


def digest(value):
    if isinstance(value, (int, float)):
        return value
    if isinstance(value, str):
        return len(value)
    parts = value.values() if isinstance(value, dict) else value or []
    return sum(digest(each) * (i % 5 + 1) for i, each in enumerate(parts))


def timed(call, request):
    def run(calls):
        for _ in range(calls):
            call()

    return time_calls(run, request), total(digest(call()))


def measure(request):
    if call := value_call(request):
        return timed(call, request)
    window = MPI.Win.Allocate(8 * request.length, 8, comm=world)
    window.Lock_all()
    measurement = timed(window_call(window, request.op, request.length), request)
    window.Unlock_all()
    window.Free()
    return measurement


serve(measure, rank == 0)
