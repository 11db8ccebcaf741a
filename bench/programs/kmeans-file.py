"""What `kmeans FILE -k K --init first --max-iterations N --json` does, as a NumPy user would write it."""
import json
import sys

import numpy as np
from sklearn.cluster import KMeans

points = np.loadtxt(sys.argv[1], delimiter=",")
k = int(sys.argv[2])
model = KMeans(k, init=points[:k], n_init=1, max_iter=int(sys.argv[3]), tol=0).fit(points)
print(json.dumps({"inertia": model.inertia_}))
