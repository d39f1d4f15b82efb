// A 3x3 convolution over one plane of [.., channel] features, and its gradients, by Winograd's
// minimal filtering (Lavin and Gray, 2016). It needs a quarter of the multiplications.
// Compile with -DCHANNELS=n, and -DDOWN=m -DWHOLE=0|1 for the tile along the plane's first axis.
#include <algorithm>
#include <cstdint>
#include <cstring>

#define UNROLL _Pragma("GCC unroll 16")
#define INLINE inline __attribute__((always_inline))

#ifdef __AVX512F__
constexpr int LANES = 16, ACCUMULATORS = 24;
#else
constexpr int LANES = 8, ACCUMULATORS = 12;
#endif
typedef float Vector __attribute__((vector_size(4 * LANES), aligned(4)));
INLINE Vector &at(const float *p) { return *(Vector *)p; }

constexpr int C = CHANNELS, ACROSS = 4;  // A tile makes DOWN x ACROSS results.
constexpr int HIGH = DOWN + 2, WIDE = ACROSS + 2, POINTS = HIGH * WIDE;
constexpr int EDGE = WHOLE;              // A tile that spans its axis has only padding at its ends.
constexpr int GROUP = 24;                // Tiles that are multiplied together.
constexpr int PITCH = GROUP * C + 16;    // The 16 keeps points off each other's cache sets.
alignas(64) static float inputs[POINTS * PITCH], products[POINTS * PITCH], zeros[C], unused[C];

// The transforms for M results, from the polynomial's values at these nodes and at infinity.
template <int M> struct Transforms {
  float input[M + 2][M + 2] = {}, weight[M + 2][3] = {}, output[M][M + 2] = {};
  constexpr Transforms() {
    const double nodes[] = {0, 1, -1, 2, -2, 0.5};
    for (int j = 0; j < M + 2; j++) {
      double polynomial[M + 2] = {1}, norm = 1, power = 1;
      for (int l = 0; l <= M; l++) {
        if (l == j) continue;
        for (int i = M + 1; i >= 0; i--)
          polynomial[i] = (i ? polynomial[i - 1] : 0) - nodes[l] * polynomial[i];
        if (j <= M) norm *= nodes[j] - nodes[l];
      }
      for (int i = 0; i < M + 2; i++) input[j][i] = polynomial[i];
      for (int i = 0; i < M + 2 && j <= M; i++, power *= nodes[j]) {
        if (i < 3) weight[j][i] = power / norm;
        if (i < M) output[i][j] = power;
      }
    }
    weight[M + 1][2] = output[M - 1][M + 1] = 1;
  }
};
constexpr Transforms<DOWN> down;
constexpr Transforms<ACROSS> across;

// Runs `store(i, sum)` for each i, where sum is over k of `factor(i, k) * load(k)`.
template <int I0, int I1, int K0, int K1, class F, class L, class S>
INLINE void transform(F factor, L load, S store) {
  Vector values[K1];
  UNROLL for (int k = K0; k < K1; k++) values[k] = load(k);
  UNROLL for (int i = I0; i < I1; i++) {
    Vector sum = {};
    UNROLL for (int k = K1 - 1; k >= K0; k--)
      if (factor(i, k) != 0) sum += factor(i, k) * values[k];
    store(i, sum);
  }
}
#define FACTOR(entry) [](int i, int k) __attribute__((always_inline)) { return entry; }
#define LOAD(value) [&](int k) __attribute__((always_inline)) { return value; }
#define STORE(...) [&](int i, Vector sum) __attribute__((always_inline)) { __VA_ARGS__; }

// Rows of `result` (+)= A B, where A's element (row, k) is a[row * ROW + k * STEP].
template <int ROWS, int ROW, int STEP, int DEPTH, bool ADD>
INLINE void multiply_rows(const float *a, const float *b, float *result) {
  constexpr int N = C / LANES;
  Vector sums[ROWS][N];
  UNROLL for (int r = 0; r < ROWS; r++) UNROLL for (int n = 0; n < N; n++)
    sums[r][n] = ADD ? at(result + r * C + n * LANES) : Vector{};
  _Pragma("GCC unroll 4") for (int k = 0; k < DEPTH; k++)
    UNROLL for (int n = 0; n < N; n++) {
      Vector right = at(b + k * C + n * LANES);
      asm("" : "+v"(right));  // Load it once for all the rows.
      UNROLL for (int r = 0; r < ROWS; r++) sums[r][n] += a[r * ROW + k * STEP] * right;
    }
  UNROLL for (int r = 0; r < ROWS; r++) UNROLL for (int n = 0; n < N; n++)
    at(result + r * C + n * LANES) = sums[r][n];
}

template <int COUNT, int ROW, int STEP, int DEPTH, bool ADD>
INLINE void multiply(const float *a, const float *b, float *result) {
  constexpr int ROWS = std::min(12, ACCUMULATORS * LANES / C), REST = COUNT % ROWS;
  int r = 0;
  for (; r + ROWS <= COUNT; r += ROWS)
    multiply_rows<ROWS, ROW, STEP, DEPTH, ADD>(a + r * ROW, b, result + r * C);
  if constexpr (REST) multiply_rows<REST, ROW, STEP, DEPTH, ADD>(a + r * ROW, b, result + r * C);
}

// Features as [outer, height, middle, width, inner, channel].
struct Shape { int64_t outer, height, middle, width, inner; };

struct Tile {
  int top, left;
  int64_t offsets[HIGH][WIDE];  // Of its pixels and their border. Negative outside the plane.
  INLINE float *pixel(const float *base, int y, int x, float *outside) const {
    return offsets[y][x] < 0 ? outside : (float *)base + offsets[y][x];
  }
  INLINE void prefetch(const float *base) const {
    for (int y = 1; y <= DOWN; y++) for (int x = 1; x <= ACROSS; x++)
      for (int c = 0; c < C; c += 16) __builtin_prefetch(base + offsets[y][x] + c, 0, 2);
  }
};

// Runs `work(tiles, count)` on every group of tiles, each plane's from the top left.
template <class W> INLINE void each_group(const Shape &s, W work) {
  const int64_t x_step = s.inner * C, m_step = s.width * x_step, y_step = s.middle * m_step;
  Tile tiles[GROUP];
  int count = 0;
  for (int o = 0; o < s.outer; o++) for (int m = 0; m < s.middle; m++)
  for (int top = 0; top < s.height; top += DOWN) for (int left = 0; left < s.width; left += ACROSS)
  for (int i = 0; i < s.inner; i++) {
    Tile &tile = tiles[count++];
    tile.top = top, tile.left = left;
    const int64_t plane = o * s.height * y_step + m * m_step + i * C;
    UNROLL for (int y = EDGE; y < HIGH - EDGE; y++) UNROLL for (int x = 0; x < WIDE; x++) {
      const int64_t row = top + y - 1, column = left + x - 1;
      const bool inside = row >= 0 && row < s.height && column >= 0 && column < s.width;
      tile.offsets[y][x] = inside ? plane + row * y_step + column * x_step : -1;
    }
    if (count == GROUP) work(tiles, count), count = 0;
  }
  if (count) work(tiles, count);
}

static void transform_inputs(const Tile &tile, const float *features, float *points) {
  const float *pixels[HIGH][WIDE];
  UNROLL for (int y = EDGE; y < HIGH - EDGE; y++) UNROLL for (int x = 0; x < WIDE; x++)
    pixels[y][x] = tile.pixel(features, y, x, zeros);
  for (int c = 0; c < C; c += LANES) {
    Vector half[HIGH][WIDE];
    for (int y = EDGE; y < HIGH - EDGE; y++)
      transform<0, WIDE, 0, WIDE>(FACTOR(across.input[i][k]), LOAD(at(pixels[y][k] + c)),
                                  STORE(half[y][i] = sum));
    for (int x = 0; x < WIDE; x++)
      transform<0, HIGH, EDGE, HIGH - EDGE>(FACTOR(down.input[i][k]), LOAD(half[k][x]),
                                            STORE(at(points + (i * WIDE + x) * PITCH + c) = sum));
  }
}

// The matrix [POINTS, 9] that takes a kernel to its points.
extern "C" void weight_transform(float *matrix) {
  for (int p = 0; p < POINTS; p++) for (int k = 0; k < 9; k++)
    matrix[p * 9 + k] = down.weight[p / WIDE][k / 3] * across.weight[p % WIDE][k % 3];
}

// `weights` are [POINTS, input, output]. With a `residual` that is added, and without, ReLU.
extern "C" void forward(const Shape *shape, const float *features, const float *weights,
                        const float *bias, const float *residual, float *result) {
  each_group(*shape, [&](const Tile *tiles, int count) {
    for (int t = 0; t < count; t++) {
      if (t + 1 < count) tiles[t + 1].prefetch(features);
      transform_inputs(tiles[t], features, inputs + t * C);
    }
    for (int p = 0; p < POINTS; p++) {
      if (p < count) tiles[p].prefetch(result);
      multiply<GROUP, C, 1, C, false>(inputs + p * PITCH, weights + p * C * C, inputs + p * PITCH);
    }
    for (int t = 0; t < count; t++) for (int c = 0; c < C; c += LANES) {
      const Tile &tile = tiles[t];
      Vector half[DOWN][WIDE];
      for (int x = 0; x < WIDE; x++)
        transform<0, DOWN, 0, HIGH>(FACTOR(down.output[i][k]),
                                    LOAD(at(inputs + (k * WIDE + x) * PITCH + t * C + c)),
                                    STORE(half[i][x] = sum));
      for (int y = 0; y < DOWN; y++)
        transform<0, ACROSS, 0, WIDE>(FACTOR(across.output[i][k]), LOAD(half[y][k]), STORE(
          sum += at(bias + c);
          if (residual) sum += at(tile.pixel(residual, y + 1, i + 1, zeros) + c);
          else sum = sum > 0 ? sum : 0;
          at(tile.pixel(result, y + 1, i + 1, unused) + c) = sum));
    }
  });
}

// `transposed` is [POINTS, output, input], and `rectified` the result, if it passed a ReLU.
// It adds to the weights' and bias's gradients. The features' is written, on top of any `bypass`.
extern "C" void backward(const Shape *shape, const float *features, const float *transposed,
                         const float *rectified, const float *d_result, const float *bypass,
                         float *d_features, float *d_weights, float *d_bias) {
  each_group(*shape, [&](const Tile *tiles, int count) {
    if (count < GROUP) memset(products, 0, sizeof products), memset(inputs, 0, sizeof inputs);
    for (int t = 0; t < count; t++) {
      const Tile &tile = tiles[t];
      tile.prefetch(features);
      if (t + 1 < count) tiles[t + 1].prefetch(d_result);
      if (t + 1 < count && rectified) tiles[t + 1].prefetch(rectified);
      for (int c = 0; c < C; c += LANES) {
        Vector half[DOWN][WIDE];
        for (int y = 0; y < DOWN; y++)
          transform<0, WIDE, 0, ACROSS>(FACTOR(across.output[k][i]), [&](int k) {
            Vector d = at(tile.pixel(d_result, y + 1, k + 1, zeros) + c);
            if (!rectified) return d;
            return at(tile.pixel(rectified, y + 1, k + 1, zeros) + c) > 0 ? d : 0;
          }, STORE(half[y][i] = sum));
        for (int x = 0; x < WIDE; x++)
          transform<0, HIGH, 0, DOWN>(FACTOR(down.output[k][i]), LOAD(half[k][x]),
                                      STORE(at(products + (i * WIDE + x) * PITCH + t * C + c) = sum));
        // The value at node 1 along both axes is the tile's sum.
        at(d_bias + c) += at(products + (WIDE + 1) * PITCH + t * C + c);
      }
      transform_inputs(tile, features, inputs + t * C);
    }
    for (int p = 0; p < POINTS; p++) {
      if (p < count) tiles[p].prefetch(d_features);
      float *point = products + p * PITCH;
      multiply<C, 1, C, GROUP, true>(inputs + p * PITCH, point, d_weights + p * C * C);
      multiply<GROUP, C, 1, C, false>(point, transposed + p * C * C, point);
    }
    for (int t = 0; t < count; t++) {
      const Tile &tile = tiles[t];
      float *sources[HIGH][WIDE], *targets[HIGH][WIDE];
      UNROLL for (int y = EDGE; y < HIGH - EDGE; y++) UNROLL for (int x = 0; x < WIDE; x++) {
        const bool overlaps = (y < 2 && tile.top) || (x < 2 && tile.left);
        const float *base = overlaps ? d_features : bypass;
        sources[y][x] = base ? tile.pixel(base, y, x, zeros) : zeros;
        targets[y][x] = tile.pixel(d_features, y, x, unused);
      }
      for (int c = 0; c < C; c += LANES) {
        Vector half[HIGH][WIDE];
        for (int x = 0; x < WIDE; x++)
          transform<EDGE, HIGH - EDGE, 0, HIGH>(FACTOR(down.input[k][i]),
                                                LOAD(at(products + (k * WIDE + x) * PITCH + t * C + c)),
                                                STORE(half[i][x] = sum));
        for (int y = EDGE; y < HIGH - EDGE; y++)
          transform<0, WIDE, 0, WIDE>(FACTOR(across.input[k][i]), LOAD(half[y][k]),
                                      STORE(at(targets[y][i] + c) = sum + at(sources[y][i] + c)));
      }
    }
  });
}
