// C = A B with both factors in int8: a scale for each row of A, and for each column of B.
#pragma once

#include "cpu/gemm.h"
#include "cpu/quantize.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

// A tile's sums fill the same registers as in float32.
constexpr Index kInt8TileRows = kTileRows * sizeof(Vec) / sizeof(Partial);

// B, in panels as wide as those of float32. Each is a list of lines, with a lane for each column:
// first the columns' scales, and then for each run its sums' initial values and a line for each
// step.
struct Int8Panels {
  float* data = nullptr;
  Index steps = 0;
  bool rotated = false;  // as A's rows must then be

  Index panel_size() const { return (1 + ceil_div(steps, kRunSteps) + steps) * kPanelCols; }
  Int8Panels from(Index col) const {  // where a panel begins
    return {data + col / kPanelCols * panel_size(), steps, rotated};
  }
};

// The panels of the transpose of `weight`, which is quantized when the cache is first asked for it.
Int8Panels int8_panels_of(In weight, bool rotated, PackedWeightCache& cache);

// A, quantized.
class Int8Rows {
 public:
  void resize(Index rows, Index cols);
  void assign(Index first, In rows, bool rotated);  // threads may assign different rows at once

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
