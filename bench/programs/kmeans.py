"""scikit-learn's and faiss's k-means. kmeans.ts describes the inputs."""
from statistics import median
from time import perf_counter

import numpy as np
from worker import serve


def scikit_learn(points, k, iterations):
    from sklearn.cluster import KMeans

    model = KMeans(k, init=points[:k], n_init=1, max_iter=iterations, tol=0, copy_x=False).fit(points)
    return model.cluster_centers_, model.n_iter_


def faiss(points, k, iterations):
    from faiss import Kmeans

    # It would otherwise cluster a sample.
    model = Kmeans(points.shape[1], k, niter=iterations, max_points_per_centroid=len(points))
    model.train(points, init_centroids=points[:k].copy())
    return model.centroids, iterations


def inertia(points, centres):
    centres = centres.astype(float)
    total = 0
    for part in np.array_split(points.astype(float), 64):
        total += ((centres**2).sum(1) - 2 * part @ centres.T).min(1).sum() + (part**2).sum()
    return total


def measure(case):
    points = np.fromfile(case.file, case.type).reshape(-1, case.dims)
    fit = {"scikit-learn": scikit_learn, "faiss": faiss}[case.library]

    def timed(iterations):
        began = perf_counter()
        centres, done = fit(points, case.k, iterations)
        return perf_counter() - began, centres, done

    _, first_centres, _ = timed(1)
    samples = []
    for _ in range(3):
        seconds, centres, done = timed(case.iterations)
        samples.append((seconds - timed(1)[0]) / (done - 1) if case.each else seconds)
    return median(samples), inertia(points, first_centres if case.shape == "clustered" else centres)


serve(measure)
