// The kernels of bench/kernels/common.ts and programs/reduction/variants.ts in CUDA C.
#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "worker.h"

#define INPUT(type) const type *__restrict__
#define X int(blockIdx.x * blockDim.x + threadIdx.x)
#define Y int(blockIdx.y * blockDim.y + threadIdx.y)

__global__ void saxpy(float *out, float a, INPUT(float) x, INPUT(float) y, int n) {
  if (X < n) out[X] = a * x[X] + y[X];
}

__global__ void centroid(int *labels, INPUT(float) xs, INPUT(float) ys, INPUT(float) cx, INPUT(float) cy, int k, int n) {
  if (X >= n) return;
  float px = xs[X], py = ys[X], least = INFINITY;
  int best = 0;
  for (int c = 0; c < k; c++) {
    float dx = px - cx[c], dy = py - cy[c], distance = dx * dx + dy * dy;
    if (distance < least) least = distance, best = c;
  }
  labels[X] = best;
}

__global__ void stencil(float *next, INPUT(float) grid, int n) {
  if (X >= n || Y >= n) return;
  int i = Y * n + X;
  bool inner = X > 0 && X < n - 1 && Y > 0 && Y < n - 1;
  next[i] = inner ? 0.2f * (grid[i] + grid[i - 1] + grid[i + 1] + grid[i - n] + grid[i + n]) : grid[i];
}

__global__ void mandelbrot(int *counts, INPUT(float) view, int n, int most) {
  if (X >= n || Y >= n) return;
  float cr = view[0] + X * view[2], ci = view[1] + Y * view[2], zr = 0, zi = 0;
  int count = 0;
  for (; count < most && zr * zr + zi * zi <= 4; count++) {
    float next = zr * zr - zi * zi + cr;
    zi = 2 * zr * zi + ci;
    zr = next;
  }
  counts[Y * n + X] = count;
}

__global__ void nbody(float *out, INPUT(float) xs, INPUT(float) ys, INPUT(float) zs, INPUT(float) masses, int n) {
  if (X >= n) return;
  float ax = 0, ay = 0, az = 0;
  for (int j = 0; j < n; j++) {
    float dx = xs[j] - xs[X], dy = ys[j] - ys[X], dz = zs[j] - zs[X];
    float square = dx * dx + dy * dy + dz * dz + 0.01f, pull = masses[j] / (square * sqrtf(square));
    ax += dx * pull, ay += dy * pull, az += dz * pull;
  }
  out[3 * X] = ax, out[3 * X + 1] = ay, out[3 * X + 2] = az;
}

__global__ void matmul(float *c, INPUT(float) a, INPUT(float) b, int n) {
  if (X >= n || Y >= n) return;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[Y * n + k] * b[k * n + X];
  c[Y * n + X] = sum;
}

__device__ float normal(float d) {
  float k = 1 / (1 + 0.2316419f * fabsf(d));
  float series = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  float tail = 0.3989422804014327f * expf(-0.5f * d * d) * series;
  return d > 0 ? 1 - tail : tail;
}

__global__ void blackScholes(float *calls, INPUT(float) spots, INPUT(float) strikes, INPUT(float) years, float rate, float sigma, int n) {
  if (X >= n) return;
  float spread = sigma * sqrtf(years[X]);
  float d = (logf(spots[X] / strikes[X]) + (rate + 0.5f * sigma * sigma) * years[X]) / spread;
  calls[X] = spots[X] * normal(d) - strikes[X] * expf(-rate * years[X]) * normal(d - spread);
}

__global__ void hashing(unsigned *hashes, INPUT(unsigned) keys, int n) {
  if (X >= n) return;
  unsigned hash = keys[X];
  for (int round = 0; round < 4; round++) {
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
  }
  hashes[X] = hash ^ hash >> 16;
}

__global__ void histogram(unsigned *bins, INPUT(float) values, int n) {
  if (X < n) atomicAdd(&bins[int(values[X] * 256)], 1);
}

__global__ void sparse(float *out, INPUT(int) starts, INPUT(int) columns, INPUT(float) values, INPUT(float) vector, int n) {
  if (X >= n) return;
  float sum = 0;
  for (int k = starts[X]; k < starts[X + 1]; k++) sum += values[k] * vector[columns[k]];
  out[X] = sum;
}

const int TILE = 512, CASCADE_TILES = 128, CASCADE = 5;

// Variants 1 to 4 are the tiled sums.
template <int variant> __global__ void sum(INPUT(float) source, float *sums, int count) {
  __shared__ float tile[TILE];
  int id = threadIdx.x, at = blockIdx.x * 2 * TILE + id;
  if (variant == CASCADE) {
    float own = 0;
    for (; at < count; at += 2 * TILE * CASCADE_TILES) own += source[at] + source[at + TILE];
    tile[id] = own;
  } else {
    tile[id] = variant == 4 ? source[at] + source[at + TILE] : source[X];
  }
  __syncthreads();
  for (int gap = 1; gap < TILE; gap *= 2) {
    int half = TILE / 2 / gap;
    if (variant == 1 && id % (2 * gap) == 0) tile[id] += tile[id + gap];
    if (variant == 2 && 2 * gap * id < TILE) tile[2 * gap * id] += tile[2 * gap * id + gap];
    if (variant > 2 && id < half) tile[id] += tile[id + half];
    __syncthreads();
  }
  if (id == 0) sums[blockIdx.x] = tile[0];
}

void must(cudaError_t status) {
  if (status) fprintf(stderr, "%s\n", cudaGetErrorString(status)), exit(1);
}

std::vector<void *> allocations;

template <class T> T *upload(const std::vector<T> &from) {
  T *to;
  must(cudaMalloc(&to, from.size() * sizeof(T)));
  must(cudaMemcpy(to, from.data(), from.size() * sizeof(T), cudaMemcpyDefault));
  allocations.push_back(to);
  return to;
}

template <class T> std::vector<T> download(const T *from, int count) {
  std::vector<T> to(count);
  must(cudaMemcpy(to.data(), from, count * sizeof(T), cudaMemcpyDefault));
  return to;
}

// `scattered` and `digest` give what those of bench/kernels/workload.ts do.
template <class T> std::vector<T> scattered(int count, double least, double most, unsigned seed = 1) {
  std::vector<T> array(count);
  unsigned state = seed * 0x9e3779b9;
  for (T &element : array) {
    state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    element = least + (most - least) * (state >> 8) / (1 << 24);
  }
  return array;
}

template <class T> double digest(const std::vector<T> &array) {
  double total = 0;
  for (size_t at = 0; at < array.size(); at++) total += fabs(double(array[at])) * (1 + at % 7);
  return total;
}

float *floats(int count, double least, double most, unsigned seed = 1) {
  return upload(scattered<float>(count, least, most, seed));
}

// The median time from a launch until the host knows that it is complete.
double secondsPerCall(const std::function<void()> &launch, double budget) {
  std::vector<double> samples;
  for (int warm = 0; warm < 2; warm++) {
    samples.clear();
    for (double began = now(); now() - began < budget || samples.size() < 3;) {
      double start = now();
      launch();
      must(cudaGetLastError());
      must(cudaDeviceSynchronize());
      samples.push_back(now() - start);
    }
  }
  return median(samples.data(), samples.size());
}

// A kernel whose first parameter receives `length` results, over a row of `n` threads or a square.
template <class T, class... Parameters, class... Args>
Measurement timed(const char *input, void (*kernel)(T *, Parameters...), int length, int n, bool square, Args... args) {
  T *out = upload(std::vector<T>(length));
  dim3 block = square ? dim3(32, 8) : dim3(n < 1 << 16 ? 64 : 256);
  dim3 grid((n + block.x - 1) / block.x, square ? (n + block.y - 1) / block.y : 1);
  auto launch = [&] { kernel<<<grid, block>>>(out, args...); };
  launch();
  double check = digest(download(out, length));
  return {secondsPerCall(launch, number(input, "budget")), check};
}

// Each pass leaves one sum for each block, and the host adds the last few. The length is a power of two.
template <int variant> Measurement timedSum(const char *input, int length) {
  std::vector<float> values(length);
  for (int at = 0; at < length; at++) values[at] = at % 16 * 0.01;
  float *data = upload(values), *scratch[2];
  for (float *&each : scratch) each = upload(std::vector<float>(length / TILE));
  double total;
  auto run = [&] {
    float *source = data;
    int count = length, perBlock = variant > 3 ? 2 * TILE : TILE;
    for (int pass = 0; count >= perBlock; pass++) {
      int blocks = variant == CASCADE ? CASCADE_TILES : count / perBlock;
      sum<variant><<<blocks, TILE>>>(source, scratch[pass % 2], count);
      source = scratch[pass % 2], count = blocks;
    }
    total = 0;
    for (float part : download(source, count)) total += part;
  };
  double seconds = secondsPerCall(run, number(input, "budget"));
  return {seconds, total};
}

Measurement measure(const char *input) {
  for (void *each : allocations) must(cudaFree(each));
  allocations.clear();
  int size = number(input, "size"), n;
  auto work = [&](const char *name, int count) { return n = count, is(input, "work", name); };
  auto side = [&](int length) { return int(round(length * sqrt(size))); };
  if (is(input, "work", "tiled 1")) return timedSum<1>(input, size);
  if (is(input, "work", "tiled 2")) return timedSum<2>(input, size);
  if (is(input, "work", "tiled 3")) return timedSum<3>(input, size);
  if (is(input, "work", "tiled 4")) return timedSum<4>(input, size);
  if (is(input, "work", "cascade")) return timedSum<CASCADE>(input, size);
  if (work("saxpy", size << 20)) return timed(input, saxpy, n, n, false, 2.5f, floats(n, 0, 1), floats(n, 0, 1, 2), n);
  if (work("centroid", size << 20))
    return timed(input, centroid, n, n, false, floats(n, 0, 100), floats(n, 0, 100, 2), floats(20, 0, 100, 3), floats(20, 0, 100, 4), 20, n);
  if (work("stencil", side(1024))) return timed(input, stencil, n * n, n, true, floats(n * n, 0, 1), n);
  if (work("mandelbrot", side(512)))
    return timed(input, mandelbrot, n * n, n, true, upload<float>({-2, -1.25, float(2.5 / n)}), n, 200);
  if (work("nbody", side(2048)))
    return timed(input, nbody, 3 * n, n, false, floats(n, 0, 1), floats(n, 0, 1, 2), floats(n, 0, 1, 3), floats(n, 0, 1, 4), n);
  if (work("matmul", side(256))) return timed(input, matmul, n * n, n, true, floats(n * n, 0, 1), floats(n * n, 0, 1, 2), n);
  if (work("blackScholes", size << 18))
    return timed(input, blackScholes, n, n, false, floats(n, 10, 100), floats(n, 10, 100, 2), floats(n, 0.25, 10, 3), 0.02f, 0.3f, n);
  if (work("hashing", size << 20)) return timed(input, hashing, n, n, false, upload(scattered<unsigned>(n, 0, 1 << 24)), n);
  if (work("histogram", size << 21)) return timed(input, histogram, 256, n, false, floats(n, 0, 1), n);
  if (!work("sparse", size << 17)) fprintf(stderr, "unknown work: %s", input), exit(2);
  std::vector<int> starts = scattered<int>(n + 1, 4, 21);
  starts[0] = 0;
  for (int row = 1; row <= n; row++) starts[row] += starts[row - 1];
  return timed(input, sparse, n, n, false, upload(starts), upload(scattered<int>(starts[n], 0, n, 2)), floats(starts[n], 0, 1, 3), floats(n, 0, 1, 4), n);
}

int main(int count, char **arguments) { serve(arguments[count - 1], measure, 1); }
