// C = A B, or C += A B.
//
// A recurrence needs a product that runs on the calling thread with B packed once. The large
// products use the same code: the OpenBLAS inside MXNet, which computes its gradients, has a thread
// pool that fights OpenMP's for the cores.
#pragma once

#include "cpu/epilogue.h"
#include "cpu/matrix.h"
#include "cpu/parallel.h"
#include "cpu/prefetcher.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

enum Write { kOverwrite, kAdd };

// A matrix, or its transpose.
struct Operand {
  In stored;
  bool transposed;

  Operand(In matrix, bool transposed = false) : stored(matrix), transposed(transposed) {}
  Operand(Out matrix) : Operand(In(matrix)) {}

  Index rows() const { return transposed ? stored.cols : stored.rows; }
  Index cols() const { return transposed ? stored.rows : stored.cols; }
  Operand transpose() const { return {stored, !transposed}; }
  Operand row_range(Index first, Index count) const {
    return {transposed ? stored.col_range(first, count) : stored.row_range(first, count),
            transposed};
  }
  Operand col_range(Index first, Index count) const {
    return transpose().row_range(first, count).transpose();
  }
};

inline Operand transpose(In matrix) { return {matrix, true}; }

// The tile of C that is summed in registers.
constexpr Index kTileRows = kRegisters == 32 ? 8 : 6;
constexpr Index kTileVectors = kRegisters == 32 ? 3 : 2;
constexpr Index kPanelCols = kTileVectors * kLanes;

// Of A and C, which stay in the second-level cache together. int16 rounds B anew for each block.
#ifdef GLUONQA_INT16
constexpr Index kBlockRows = 192;
#else
constexpr Index kBlockRows = 96;
#endif

// Writes a tile of C. The last vector of each row has only the lanes of `last`.
template <int kRows, int kVectors>
[[gnu::always_inline]] inline void write_tile(const Vec (&sums)[kRows][kVectors], float* c,
                                              Index stride, FirstLanes last, Write write) {
  const auto write_all = [&](auto last_lanes, auto adding) __attribute__((always_inline)) {
#pragma GCC unroll 24
    for (int i = 0; i < kRows * kVectors; ++i) {
      const int row = i / kVectors, v = i % kVectors;
      float* const to = c + row * stride + v * kLanes;
      if (v + 1 < kVectors) {
        store(to, adding ? load(to) + sums[row][v] : sums[row][v]);
      } else {
        last_lanes.store(to, adding ? last_lanes.load(to) + sums[row][v] : sums[row][v]);
      }
    }
  };
  if (last.count < kLanes) return write_all(last, write == kAdd);
  write == kAdd ? write_all(AllLanes{}, std::true_type{})
                : write_all(AllLanes{}, std::false_type{});
}

// B, cut into panels one tile wide, each of which lies in the order that it is read.
struct Panels {
  float* data = nullptr;
  Index rows = 0;

  float* at(Index row, Index col) const {
    return data + (col / kPanelCols * rows + row) * kPanelCols + col % kPanelCols;
  }
  Panels from(Index col) const { return {at(0, col), rows}; }  // where a panel begins
};

// Panels in memory of their own.
class Packed : public Panels {
 public:
  Packed() = default;
  explicit Packed(Operand b) { assign(b); }

  void assign(Operand b);
  runtime::Buffer release() && { return std::move(memory_); }

  // Packs the matrix whose vector at (row, col) is vector_at(row, col, lanes).
  template <class VectorAt>
  void assign(Index rows, Index cols, VectorAt vector_at) {
    resize(rows, cols);
    constexpr Index kBand = 8;  // rows, few enough for the processor to prefetch along each
    for (Index top = 0; top < rows; top += kBand) {
      for (Index first = 0; first < cols; first += kPanelCols) {
        float* to = at(top, first);
        for (Index row = top; row < std::min(top + kBand, rows); ++row, to += kPanelCols) {
          for_vectors(std::min(kPanelCols, cols - first), [&](Index i, auto lanes) {
            store(to + i, vector_at(row, first + i, lanes));
          });
        }
      }
    }
  }

 private:
  void resize(Index rows, Index cols);

  runtime::Buffer memory_;
};

// The panels of a weight, which is packed when the cache is first asked for it.
Panels panels_of(Operand weight, PackedWeightCache& cache);

// The same, or without a cache, `scratch` packed with the weight.
inline Panels panels_of(Operand weight, PackedWeightCache* cache, Packed& scratch) {
  if (cache) return panels_of(weight, *cache);
  scratch.assign(weight);
  return scratch;
}

void gemm(Operand a, Panels b, Out c, Write write, Epilogue epilogue, Prefetcher& prefetcher);
void gemm(Operand a, Panels b, Out c, Write write = kOverwrite);
void gemm(Operand a, Operand b, Out c, Write write = kOverwrite);
void parallel_gemm(Operand a, Operand b, Out c, Write write = kOverwrite);

// Calls task(row, rows, col, cols) on one block of C for each thread. Blocks begin with a panel.
template <class Task>
void parallel_blocks(Out c, Index depth, Task task) {
  const Index work = c.rows * whole_vectors(c.cols) * depth / 4;
  if (c.rows >= c.cols || (c.rows > kTileRows && c.cols < 3 * threads() * kPanelCols)) {
    parallel_ranges(c.rows, kTileRows, work,
                    [&](Index row, Index rows) { task(row, rows, 0, c.cols); });
  } else {
    parallel_ranges(c.cols, kPanelCols, work,
                    [&](Index col, Index cols) { task(0, c.rows, col, cols); });
  }
}

// Calls body(first, count) on nearly equal blocks of at most `limit`, a multiple of `grain`.
template <class Body>
void for_blocks(Index size, Index limit, Index grain, Body body) {
  if (size == 0) return;
  const Index each = ceil_div(ceil_div(size, ceil_div(size, limit)), grain) * grain;
  for (Index first = 0; first < size; first += each) body(first, std::min(each, size - first));
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
