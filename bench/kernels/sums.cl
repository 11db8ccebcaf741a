// The kernels of programs/reduction, in OpenCL C.
#define KERNEL(name) kernel void name(global const float *source, global float *sums, uint count)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define START local float tile[TILE]; uint id = get_local_id(0)
#define FINISH if (id == 0) sums[get_group_id(0)] = tile[0]
#define FOLD                                        \
  BARRIER;                                          \
  for (uint span = TILE / 2; span > 0; span /= 2) { \
    if (id < span) tile[id] += tile[id + span];     \
    BARRIER;                                        \
  }

KERNEL(tiled1) {
  START;
  tile[id] = source[get_global_id(0)];
  BARRIER;
  for (uint gap = 1; gap < TILE; gap *= 2) {
    if (id % (2 * gap) == 0) tile[id] += tile[id + gap];
    BARRIER;
  }
  FINISH;
}

KERNEL(tiled2) {
  START;
  tile[id] = source[get_global_id(0)];
  BARRIER;
  for (uint gap = 1; gap < TILE; gap *= 2) {
    uint at = 2 * gap * id;
    if (at < TILE) tile[at] += tile[at + gap];
    BARRIER;
  }
  FINISH;
}

KERNEL(tiled3) {
  START;
  tile[id] = source[get_global_id(0)];
  FOLD;
  FINISH;
}

KERNEL(tiled4) {
  START;
  uint at = get_group_id(0) * 2 * TILE + id;
  tile[id] = source[at] + source[at + TILE];
  FOLD;
  FINISH;
}

KERNEL(cascade) {
  START;
  uint at = get_group_id(0) * 2 * TILE + id;
  tile[id] = 0;
  do {
    tile[id] += source[at] + source[at + TILE];
    at += 2 * get_global_size(0);
  } while (at < count);
  FOLD;
  FINISH;
}
