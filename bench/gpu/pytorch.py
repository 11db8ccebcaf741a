"""PyTorch's sum, pi and k-means. Each call ends with its result on the host, as ours does."""
import numpy as np
import torch
from worker import seconds_per_call, serve


def total(case):
    values = (torch.arange(case.size, device="cuda") % 16 * 0.01).float()
    return lambda: values.sum().item()


def pi(case):
    @torch.compile
    def integral():
        x = (torch.arange(case.size, device="cuda", dtype=torch.float64) + 0.5) * (1 / case.size)
        return (4 / (1 + x * x)).sum()

    return lambda: integral().item() / case.size


def kmeans(case):
    points = torch.from_numpy(np.fromfile(case.file, case.type).reshape(-1, case.dims)).cuda()

    def step(centres):
        labels = torch.cdist(points, centres).argmin(1)
        sums = torch.zeros_like(centres).index_add_(0, labels, points)
        moved = sums / torch.bincount(labels, minlength=case.k)[:, None]
        torch.cuda.synchronize()
        return moved

    centres = points[: case.k].clone()
    for _ in range(case.iterations):
        centres = step(centres)
    inertia = (torch.cdist(points.double(), centres.double()).amin(1) ** 2).sum().item()
    return seconds_per_call(lambda: step(centres), case.budget), inertia


def measure(case):
    if case.work == "kmeans":
        return kmeans(case)
    run = pi(case) if case.work == "pi" else total(case)
    check = run()
    return seconds_per_call(run, case.budget), check


serve(measure)
