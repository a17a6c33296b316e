// A few rows of A stay in the first-level cache while a strip of B's panels streams past them from
// the second. The whole depth is summed at once, so each element of C is written once.
#include "cpu/gemm_int8.h"

namespace gluonqa::cpu::GLUONQA_BUILD {
namespace {

constexpr Index kStripBytes = 200'000;
constexpr Index kStepsPerFetch = 128;

// Some rows of A, times adjacent panels of B.
struct Int8Tiles {
  const std::int8_t* a;
  Index a_stride;
  const float* a_scales;
  Int8Panels b;
  Index panels;
  float* c;
  Index c_stride;
  FirstLanes last;  // of the last vector in a panel's row
  Write write;
  Prefetcher& prefetcher;
};

inline Partial load_partial(const float* from) {
  Partial sum{};
  std::memcpy(&sum, from, sizeof(Vec));
  return sum;
}

// Adds one run's products to the totals.
template <int kRows, int kVectors>
[[gnu::always_inline]] inline void sum_run(const std::int8_t* a, Index a_stride, const float* b,
                                           Index steps, Ints (&totals)[kRows][kVectors]) {
  Partial sums[kRows][kVectors] = {};
  if constexpr (kZeroPoint != 0) {
#pragma GCC unroll 24
    for (int i = 0; i < kRows * kVectors; ++i) {
      sums[i / kVectors][i % kVectors] = load_partial(b + i % kVectors * kLanes);
    }
  }
#pragma GCC unroll 2
  for (Index step = 0; step < steps; ++step) {
    const float* const line = b + (step + 1) * kPanelCols;
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      const Ints factor = splat_bytes(a + row * a_stride + step * kBytesPerLane);
#pragma GCC unroll 3
      for (int v = 0; v < kVectors; ++v) {
        sums[row][v] = multiply_add(sums[row][v], factor, Ints(load(line + v * kLanes)));
      }
    }
  }
#pragma GCC unroll 24
  for (int i = 0; i < kRows * kVectors; ++i) {
    totals[i / kVectors][i % kVectors] += widen(sums[i / kVectors][i % kVectors]);
  }
}

template <int kRows, int kVectors>
void int8_tiles(const Int8Tiles& tiles) {
  const Int8Tiles t = tiles;  // which no store to C can change
  for (Index panel = 0; panel < t.panels; ++panel) {
    const float* const scales = t.b.data + panel * t.b.panel_size();
    const float* b = scales + kPanelCols;
    Ints totals[kRows][kVectors] = {};
    for (Index step = 0; step < t.b.steps; step += kRunSteps, b += (kRunSteps + 1) * kPanelCols) {
      if (step % kStepsPerFetch == 0) t.prefetcher.fetch();
      asm("" : "+m"(totals));  // the registers are for the run's sums
      sum_run(t.a + step * kBytesPerLane, t.a_stride, b, std::min(kRunSteps, t.b.steps - step),
              totals);
    }
    Vec products[kRows][kVectors];
#pragma GCC unroll 24
    for (int i = 0; i < kRows * kVectors; ++i) {
      const int row = i / kVectors, v = i % kVectors;
      const Vec scale = load(scales + v * kLanes) * t.a_scales[row];
      products[row][v] = opaque(__builtin_convertvector(totals[row][v], Vec) * scale);
    }
    write_tile(products, t.c + panel * kPanelCols, t.c_stride, t.last, t.write);
  }
}

template <int... kSizes>
constexpr auto int8_kernels(std::integer_sequence<int, kSizes...>) {
  return std::array{int8_tiles<kSizes / kTileVectors + 1, kSizes % kTileVectors + 1>...};
}
constexpr auto kInt8Kernels =
    int8_kernels(std::make_integer_sequence<int, kInt8TileRows * kTileVectors>());

// `c` has the rows of A from `row` on, and at most kInt8TileRows of them.
void multiply_strip(const Int8Rows& a, Index row, Int8Panels b, Out c, Write write,
                    Prefetcher& prefetcher) {
  const auto multiply = [&](Index col, Index panels, Index cols) {
    const Index vectors = ceil_div(cols, kLanes);
    kInt8Kernels[(c.rows - 1) * kTileVectors + vectors - 1](
        {a[row], a.stride(), a.scales() + row, b.from(col), panels, c.data + col, c.stride,
         FirstLanes{cols - (vectors - 1) * kLanes}, write, prefetcher});
  };
  const Index whole = c.cols / kPanelCols, rest = c.cols % kPanelCols;
  if (whole) multiply(0, whole, kPanelCols);
  if (rest) multiply(c.cols - rest, 1, rest);
}

template <Role kRole>
float quantize_row(Index count, const float* x, const RowTransform* transform, std::int8_t* bytes) {
  if (!transform) return quantize<kRole>(count, x, bytes);
  thread_local Matrix scratch;
  if (scratch.cols < count) scratch = Matrix(1, count);
  transform->apply(count, x, scratch.data);
  return quantize<kRole>(count, scratch.data, bytes);
}

// Writes a run's initial sums, which cancel what the zero point adds to them.
void cancel_zero_point(float* run, Index steps) {
  for (Index col = 0; kZeroPoint != 0 && col < kPanelCols; col += kLanes) {
    const Ints zero_points = Ints(Bits{} + 0x01010101u * kZeroPoint);
    Partial sum{};
    for (Index step = 1; step <= steps; ++step) {
      sum = multiply_add(sum, zero_points, Ints(-Bytes(load(run + step * kPanelCols + col))));
    }
    std::memcpy(run + col, &sum, sizeof(Vec));
  }
}

// Packs up to kPanelCols rows of a weight as the columns of one panel.
void pack_panel(In weight, const RowTransform* transform, Int8Panels panel) {
  const Index stride = ceil_div(whole_vectors(weight.cols), kBytesPerLane);
  const Matrix rows = Matrix::zeros(kPanelCols, stride);  // four bytes to a float
  const auto bytes = [&](Index row) { return reinterpret_cast<std::int8_t*>(rows[row]); };
  fill(kPanelCols, 0, panel.data);
  for (Index row = 0; row < weight.rows; ++row) {
    panel.data[row] = quantize_row<Role::kWeights>(weight.cols, weight[row], transform, bytes(row));
  }
  float* run = panel.data + kPanelCols;
  for (Index first = 0; first < panel.steps; first += kRunSteps) {
    const Index steps = std::min(kRunSteps, panel.steps - first);
    write_transposed(rows.col_range(first, steps), run + kPanelCols, kPanelCols);
    cancel_zero_point(run, steps);
    run += (1 + steps) * kPanelCols;
  }
}

}  // namespace

Int8Panels int8_panels_of(In weight, const RowTransform* transform, PackedWeightCache& cache) {
  Int8Panels panels{nullptr, ceil_div(weight.cols, kBytesPerLane)};
  const auto pack = [&] {
    const Index count = ceil_div(weight.rows, kPanelCols);
    runtime::Buffer memory(count * panels.panel_size());
    panels.data = memory.data();
    parallel_for(count, weight.rows * weight.cols, [&](Index panel) {
      const Index first = panel * kPanelCols;
      pack_panel(weight.row_range(first, std::min(kPanelCols, weight.rows - first)), transform,
                 panels.from(first));
    });
    return memory;
  };
  const PackedWeightCache::Key key{weight.data, weight.cols, weight.rows, weight.stride,
                                   Precision::kInt8};
  panels.data = cache.get(key, pack);
  return panels;
}

void Int8Rows::resize(Index rows, Index cols) {
  constexpr Index kLine = 64;
  stride_ = (ceil_div(cols, kLine) | 1) * kLine;  // odd, so that rows share no set of the cache
  const Index floats = rows * stride_ / kBytesPerLane;
  if (bytes_.size() < floats) bytes_ = runtime::Buffer(floats);
  if (scales_.size() < rows) scales_ = runtime::Buffer(rows);
}

void Int8Rows::assign(Index first, In rows, const RowTransform* transform) {
  for (Index row = 0; row < rows.rows; ++row) {
    scales_.data()[first + row] =
        quantize_row<Role::kActivations>(rows.cols, rows[row], transform, (*this)[first + row]);
  }
}

void gemm(const Int8Rows& a, Int8Panels b, Out c, Write write, Epilogue epilogue,
          Prefetcher& prefetcher) {
  const Index strip =
      std::max<Index>(kStripBytes / (b.panel_size() * sizeof(float)), 1) * kPanelCols;
  for (Index col = 0; col < c.cols; col += strip) {
    const Index cols = std::min(strip, c.cols - col), next = std::min(strip, c.cols - col - cols);
    if (next && c.rows > kInt8TileRows) {
      prefetcher.add(b.from(col + cols).data, ceil_div(next, kPanelCols) * b.panel_size());
    }
    for_blocks(c.rows, kInt8TileRows, 1, [&](Index row, Index rows) {
      const Out block = c.row_range(row, rows).col_range(col, cols);
      multiply_strip(a, row, b.from(col), block, write, prefetcher);
      if (epilogue.bias) epilogue.from(row, col, c.stride).apply(block);
    });
    prefetcher.clear();
  }
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
