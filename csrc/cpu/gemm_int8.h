// C = A B with both factors in int8: a scale for each row of A, and for each column of B.
#pragma once

#include "cpu/gemm.h"
#include "cpu/quantize.h"
#include "cpu/smoothing.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

// A tile's sums fill the same registers as in float32.
constexpr Index kInt8TileRows = kTileRows * sizeof(Vec) / sizeof(Partial);

// B, in panels as wide as those of float32. Each is a list of lines, with a lane for each column:
// first the columns' scales, and then for each run its sums' initial values and a line for each
// step.
struct Int8Panels {
  float* data = nullptr;
  Index steps = 0;

  Index panel_size() const { return (1 + ceil_div(steps, kRunSteps) + steps) * kPanelCols; }
  Int8Panels from(Index col) const {  // where a panel begins
    return {data + col / kPanelCols * panel_size(), steps};
  }
};

// The panels of the transpose of `weight`, which is quantized when the cache is first asked for it.
// Here and below, any transform is applied to each row first.
Int8Panels int8_panels_of(In weight, const RowTransform* transform, PackedWeightCache& cache);

// A, quantized.
class Int8Rows {
 public:
  void resize(Index rows, Index cols);
  void assign(Index first, In rows, const RowTransform* transform);  // from any threads

  std::int8_t* operator[](Index row) const {
    return reinterpret_cast<std::int8_t*>(bytes_.data()) + row * stride_;
  }
  Index stride() const { return stride_; }
  const float* scales() const { return scales_.data(); }

 private:
  runtime::Buffer bytes_, scales_;
  Index stride_ = 0;
};

void gemm(const Int8Rows& a, Int8Panels b, Out c, Write write, Epilogue epilogue,
          Prefetcher& prefetcher);

}  // namespace gluonqa::cpu::GLUONQA_BUILD
