"""The side of the harness that runs in a Python worker. worker.ts describes the functions."""
import json
import sys
from statistics import median
from time import perf_counter
from types import SimpleNamespace


def serve(measure, report=True):
    """`measure` takes an input, with its fields as attributes, and returns (value, check)."""
    with open(sys.argv[-1]) as lines:
        for line in lines:
            value, check = measure(SimpleNamespace(**json.loads(line)))
            if report:
                print(json.dumps({"value": value, "check": check}, default=lambda x: x.tolist()), flush=True)


def seconds_per_call(work, budget):
    def sample(calls):
        start = perf_counter()
        for _ in range(calls):
            work()
        return perf_counter() - start

    calls, spent = 1, 0
    while spent < budget:
        seconds = sample(calls)
        if seconds < 1e-3:
            calls *= 2
        spent += seconds
    samples = []
    while sum(samples) < budget * (10 if len(samples) < 3 else 1):
        samples.append(sample(calls))
    return median(samples) / calls
