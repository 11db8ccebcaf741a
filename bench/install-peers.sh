#!/usr/bin/env bash
# Installs the programs that the benchmarks compare tsmpi with, in $TSMPI_PEERS or bench/.peers.
set -euo pipefail
peers=${TSMPI_PEERS:-$(cd "$(dirname "$0")" && pwd)/.peers}

conda=$(command -v micromamba || command -v mamba || command -v conda) || {
  echo "The peers come from conda-forge: install micromamba, mamba or conda first." >&2
  exit 1
}
[ -d "$peers/conda-meta" ] && action=install || action=create
"$conda" $action --yes --prefix "$peers" --override-channels --channel conda-forge \
  openmpi=5 mpi4py numpy numba scikit-learn faiss-cpu pyopencl pocl-cpu

# gpu.js is measured on its WebAssembly back end, which needs none of its native parts.
npm install --prefix "$peers/npm" --ignore-scripts --no-audit --no-fund gpu.js
