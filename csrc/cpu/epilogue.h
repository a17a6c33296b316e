// What a product does to each part of its result while that is in the first-level cache.
#pragma once

#include "cpu/gelu.h"
#include "cpu/matrix.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

struct Epilogue {
  const float* bias = nullptr;  // is added to each row. Without one, there is no epilogue.
  float* activated = nullptr;   // takes GELU of the result, with the same stride. It may be C.

  // For the block of C that begins there.
  Epilogue from(Index row, Index col, Index stride) const {
    return {bias ? bias + col : nullptr, activated ? activated + row * stride + col : nullptr};
  }

  void apply(Out c) const {
    const float* const added = bias;
    for (Index row = 0; row < c.rows; ++row) {
      float *const sums = c[row], *const to = from(row, 0, c.stride).activated;
      for_vectors(c.cols, [&](Index i, auto lanes) {
        const Vec sum = lanes.load(sums + i) + lanes.load(added + i);
        lanes.store(sums + i, sum);
        if (to) lanes.store(to + i, gelu(sum));
      });
    }
  }
};

}  // namespace gluonqa::cpu::GLUONQA_BUILD
