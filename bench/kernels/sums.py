"""pi in Numba, compiled beforehand; the sum in NumPy; and the work-group sums in OpenCL."""
from pathlib import Path

import numpy as np
from worker import seconds_per_call, serve

TILE = 512
CASCADE_TILES = 128


def pi_in_numba(steps):
    import numba

    @numba.njit(fastmath=True)
    def pi(steps):
        width, total = 1 / steps, 0.0
        for step in range(steps):
            x = (step + 0.5) * width
            total += 4 / (1 + x * x)
        return total * width

    return lambda: pi(steps)


def sum_in_opencl(work, values):
    import pyopencl as cl

    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    program = cl.Program(context, Path(__file__).with_name("sums.cl").read_text()).build(f"-DTILE={TILE}")
    kernel = cl.Kernel(program, work.replace(" ", ""))
    data = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    scratch = [cl.Buffer(context, cl.mem_flags.READ_WRITE, values.nbytes // TILE) for _ in range(2)]
    per_group = {"tiled 4": 2 * TILE, "cascade": len(values) // CASCADE_TILES}.get(work, TILE)

    def run():
        source, count = data, len(values)
        while count >= per_group:
            kernel(queue, (count // per_group * TILE,), (TILE,), source, scratch[0], np.uint32(count))
            source, count = scratch[0], count // per_group
            scratch.reverse()
        rest = np.empty(count, np.float32)
        cl.enqueue_copy(queue, rest, source)
        return rest.sum(dtype=float)

    return run


def measure(case):
    if case.work == "pi":
        work = pi_in_numba(case.length)
    else:
        values = (np.arange(case.length) % 16 * 0.01).astype(np.float32)
        work = values.sum if case.work == "sum" else sum_in_opencl(case.work, values)
    check = float(work())
    return seconds_per_call(work, case.budget), check


serve(measure)
