"""NumPy's sort, which uses one core. sort.ts describes the inputs."""
import numpy as np
from worker import seconds_per_call, serve

CHECKED = 16


def measure(case):
    keys = np.fromfile(case.file, case.type)

    def by_key():
        order = np.argsort(keys, kind="stable")
        return keys[order], order

    work = by_key if hasattr(case, "byKey") else lambda: (np.sort(keys),)
    places = np.arange(CHECKED) * (case.rows - 1) // (CHECKED - 1)
    return seconds_per_call(work, case.budget), work()[-1][places].astype(float)


serve(measure)
