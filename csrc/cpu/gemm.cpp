// C = A B, one register tile at a time, in blocks that stay in the second-level cache.
#include "cpu/gemm.h"

#include "cpu/factors.h"

namespace gluonqa::cpu::GLUONQA_BUILD {
namespace {

constexpr Index kBlockDepth = 400, kBlockCols = 1632;

// Calls body(first, count) on blocks that begin at the same places for every depth. So zeros of
// padding change no sum, not even in its last bit, which int8 would magnify.
template <class Body>
void for_depths(Index depth, Body body) {
  for (Index k = 0; k < depth; k += kBlockDepth) body(k, std::min(kBlockDepth, depth - k));
}

// Tiles of C below each other, which take the same panel of B.
struct Tiles {
  const float* a;
  Index a_stride;
  const float* b;
  Index depth, count;
  float* c;
  Index c_stride;
  FirstLanes last;  // of the last vector in a row
  Write write;
  Prefetcher& prefetcher;
};

template <int kRows, int kVectors>
[[gnu::always_inline]] inline void gemm_tile(const Tiles& t, const float* a, float* c) {
  Vec sums[kRows][kVectors] = {};
  if (t.depth >= Prefetcher::kDepthPerFetch) {
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      for (int at = 0; at <= kVectors * kLanes; at += 16)
        __builtin_prefetch(c + row * t.c_stride + at);
    }
  }
  const float* b = t.b;
  for (Index left = t.depth; left > 0; left -= Prefetcher::kDepthPerFetch) {
    t.prefetcher.fetch();
    const float* const stop = b + std::min(left, Prefetcher::kDepthPerFetch) * kPanelCols;
    for (; b != stop; ++a, b += kPanelCols) {
#pragma GCC unroll 8
      for (int row = 0; row < kRows; ++row) {
        const Vec factor = splat(a[row * t.a_stride]);
#pragma GCC unroll 3
        for (int v = 0; v < kVectors; ++v) {
          sums[row][v] = multiply_add(sums[row][v], factor, load(b + v * kLanes));
        }
      }
    }
  }
#pragma GCC unroll 24
  for (int i = 0; i < kRows * kVectors; ++i) {
    const int row = i / kVectors, v = i % kVectors;
    sums[row][v] = finish(sums[row][v], a + row * t.a_stride, b + v * kLanes);
  }
  write_tile(sums, c, t.c_stride, t.last, t.write);
}

template <int kRows, int kVectors>
void gemm_tiles(const Tiles& tiles) {
  const Tiles t = tiles;  // which no store to C can change
  for (Index row = 0; row < t.count * kRows; row += kRows) {
    gemm_tile<kRows, kVectors>(t, t.a + row * t.a_stride, t.c + row * t.c_stride);
  }
}

template <int... kSizes>
constexpr auto tile_kernels(std::integer_sequence<int, kSizes...>) {
  return std::array{gemm_tiles<kSizes / kTileVectors + 1, kSizes % kTileVectors + 1>...};
}
constexpr auto kTileKernels =
    tile_kernels(std::make_integer_sequence<int, kTileRows * kTileVectors>());

// Multiplies a block of A by B's rows from `first_k` on.
void gemm_block(Operand a, Panels b, Index first_k, Out c, Write write, Epilogue epilogue,
                Prefetcher& prefetcher) {
  constexpr Index kDepth = kBlockDepth / kFactorsPerLane + 1;  // with room for scales
  thread_local Matrix upright(kBlockRows, kBlockDepth), along(kBlockRows, kDepth);
  thread_local Matrix one_panel(kDepth, kPanelCols);
  // The rows of a transposed A lie pages apart, and would be read once per panel.
  if (a.transposed) {
    write_transposed(a.stored, upright.data, upright.stride);
    a = upright.row_range(0, a.rows()).col_range(0, a.cols());
  }
  const In block = factors_along(a.stored, along);
  const Index depth = ceil_div(a.cols(), kFactorsPerLane);
  for (Index col = 0; col < c.cols; col += kPanelCols) {
    const Index cols = std::min(kPanelCols, c.cols - col), vectors = ceil_div(cols, kLanes);
    const FirstLanes last{cols - (vectors - 1) * kLanes};
    const In panel = factors_down({b.at(first_k, col), a.cols(), cols, kPanelCols}, one_panel);
    const auto multiply = [&](Index row, Index count, Index rows) {
      kTileKernels[(rows - 1) * kTileVectors + vectors - 1]({block[row], block.stride, panel.data,
                                                             depth, count, c[row] + col, c.stride,
                                                             last, write, prefetcher});
    };
    const Index whole = c.rows / kTileRows, rest = c.rows % kTileRows;
    if (whole) multiply(0, whole, kTileRows);
    if (rest) multiply(c.rows - rest, 1, rest);
    if (epilogue.bias) epilogue.from(0, col, c.stride).apply(c.col_range(col, cols));
  }
}

}  // namespace

void Packed::resize(Index rows, Index cols) {
  const Index needed = rows * ceil_div(cols, kPanelCols) * kPanelCols;
  if (memory_.size() < needed) memory_ = runtime::Buffer(needed);
  Panels::operator=({memory_.data(), rows});
}

void Packed::assign(Operand b) {
  if (b.transposed) {
    resize(b.rows(), b.cols());
    for (Index col = 0; col < b.cols(); col += kPanelCols) {
      const In strip = b.stored.row_range(col, std::min(kPanelCols, b.cols() - col));
      write_transposed(strip, at(0, col), kPanelCols);
    }
  } else {
    assign(b.rows(), b.cols(),
           [&](Index row, Index col, auto lanes) { return lanes.load(b.stored[row] + col); });
  }
}

Panels panels_of(Operand weight, PackedWeightCache& cache) {
  const In stored = weight.stored;
  const PackedWeightCache::Key key{stored.data, weight.rows(), weight.cols(), stored.stride,
                                   Precision::kFloat32};
  return {cache.get(key, [&] { return Packed(weight).release(); }), weight.rows()};
}

void gemm(Operand a, Panels b, Out c, Write write, Epilogue epilogue, Prefetcher& prefetcher) {
  for_blocks(c.rows, kBlockRows, kTileRows, [&](Index row, Index rows) {
    if (const Index next = row + rows; next < c.rows) {
      const In block = a.row_range(next, std::min(rows, c.rows - next)).stored;
      for (Index i = 0; i < block.rows; ++i) prefetcher.add(block[i], block.cols);
    }
    for_depths(a.cols(), [&](Index k, Index depth) {
      const Epilogue due = k + depth == a.cols() ? epilogue.from(row, 0, c.stride) : Epilogue{};
      gemm_block(a.row_range(row, rows).col_range(k, depth), b, k, c.row_range(row, rows),
                 k ? kAdd : write, due, prefetcher);
    });
    prefetcher.clear();
  });
}

void gemm(Operand a, Panels b, Out c, Write write) {
  gemm(a, b, c, write, {}, thread_prefetcher());
}

void gemm(Operand a, Operand b, Out c, Write write) {
  if (a.cols() == 0 && write == kOverwrite) clear(c);
  thread_local Packed packed;
  for_blocks(c.cols, kBlockCols, kPanelCols, [&](Index col, Index cols) {
    for_depths(a.cols(), [&](Index k, Index depth) {
      packed.assign(b.row_range(k, depth).col_range(col, cols));
      gemm(a.col_range(k, depth), packed, c.col_range(col, cols), k ? kAdd : write);
    });
  });
}

void parallel_gemm(Operand a, Operand b, Out c, Write write) {
  parallel_blocks(c, a.cols(), [&](Index row, Index rows, Index col, Index cols) {
    gemm(a.row_range(row, rows), b.col_range(col, cols),
         c.row_range(row, rows).col_range(col, cols), write);
  });
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
