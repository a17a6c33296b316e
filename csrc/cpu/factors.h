// The factors of a product, in the form that its innermost loop multiplies.
//
// That is float32, except in the bfloat16 build. There each factor is rounded to 8 bits of
// precision and shares a lane with the next along the depth, so one instruction does the work of
// two. Sums, and every array outside a product, stay float32.
#pragma once

#include "cpu/matrix.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

#ifdef GLUONQA_ROUND_FACTORS

constexpr Index kFactorsPerLane = 2;

inline Vec multiply_add(Vec sum, Vec a, Vec b) {
  return _mm512_dpbf16_ps(sum, reinterpret_cast<__m512bh>(a), reinterpret_cast<__m512bh>(b));
}

inline Vec rounded(Vec first, Vec second) {
  return reinterpret_cast<Vec>(_mm512_cvtne2ps_pbh(second, first));
}

// For a matrix whose depth runs along its rows.
inline In factors_along(In from, Out scratch) {
  for (Index row = 0; row < from.rows; ++row) {
    for (Index k = 0; k < from.cols; k += 2 * kLanes) {
      const auto vector_at = [&](Index at) {
        return FirstLanes{std::clamp<Index>(from.cols - at, 0, kLanes)}.load(from[row] + at);
      };
      store(scratch[row] + k / 2, rounded(vector_at(k), vector_at(k + kLanes)));
    }
  }
  return scratch;
}

// For a matrix whose depth runs down its columns.
inline In factors_down(In from, Out scratch) {
  using Halves [[gnu::vector_size(4 * kLanes)]] = std::int16_t;
  for (Index k = 0; k < from.rows; k += 2) {
    for_vectors(from.cols, [&](Index i, auto lanes) {
      const Vec next = k + 1 < from.rows ? lanes.load(from[k + 1] + i) : Vec{};
      const auto both = reinterpret_cast<Halves>(rounded(lanes.load(from[k] + i), next));
      store(scratch[k / 2] + i, reinterpret_cast<Vec>(shuffle<interleaved<0>>(both, both)));
    });
  }
  return scratch;
}

#else

constexpr Index kFactorsPerLane = 1;

inline Vec multiply_add(Vec sum, Vec a, Vec b) { return sum + a * b; }
inline In factors_along(In from, Out) { return from; }
inline In factors_down(In from, Out) { return from; }

#endif

}  // namespace gluonqa::cpu::GLUONQA_BUILD
