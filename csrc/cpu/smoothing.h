// Rewrites x Wᵀ + b so that its factors have no outliers, which changes nothing but the rounding.
//
// A transformer has a few inputs that are dozens of times the rest, and their scale would leave the
// rest only a few levels. So before a row is quantized:
// 1. Each input loses its mean on a sample, whose product joins the bias in float32.
// 2. It is divided by about the root of its deviation, by which its weights are multiplied
//    (Xiao et al., 2023).
// 3. Both factors are rotated by a randomized Hadamard transform, which spreads any outlier that is
//    left over 128 columns (Ashkboos et al., 2024).
#pragma once

#include "cpu/parallel.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

constexpr Index kRotated = 128;  // columns that are mixed with each other

template <int kDistance = 1>
[[gnu::always_inline]] inline Vec hadamard_within(Vec v) {
  const Vec signs = (lane_numbers() & kDistance) != 0 ? splat(-1) : splat(1);
  v = v * signs + shuffle<swapped<kDistance>>(v, v);
  if constexpr (2 * kDistance < kLanes) v = hadamard_within<2 * kDistance>(v);
  return v;
}

// H ((x - center) ∘ factor).
struct RowTransform {
  const float *center, *factor;

  // The sets of 128 columns take turns in pieces of 16, so that no group of quantize.h lies within
  // an outlier's set. Columns past the last whole set aren't rotated.
  void apply(Index count, const float* x, float* result) const {
    constexpr Index kPiece = 16, kVectors = kRotated / kLanes;
    const auto standardized = [&, center = center, factor = factor](Index i, auto lanes) {
      return (lanes.load(x + i) - lanes.load(center + i)) * lanes.load(factor + i);
    };
    const Index sets = count / kRotated, rest = sets * kRotated;
    for (Index set = 0; set < sets; ++set) {
      const auto column = [&](Index i) { return (i / kPiece * sets + set) * kPiece + i % kPiece; };
      Vec v[kVectors];
#pragma GCC unroll 32
      for (Index i = 0; i < kVectors; ++i) {
        v[i] = hadamard_within(standardized(column(i * kLanes), AllLanes{}));
      }
#pragma GCC unroll 5
      for (Index distance = 1; distance < kVectors; distance *= 2) {
#pragma GCC unroll 32
        for (Index i = 0; i < kVectors; ++i) {
          if (i & distance) continue;
          const Vec a = v[i], b = v[i + distance];
          v[i] = a + b, v[i + distance] = a - b;
        }
      }
#pragma GCC unroll 32
      for (Index i = 0; i < kVectors; ++i) store(result + column(i * kLanes), v[i]);
    }
    for_vectors(count - rest, [&](Index i, auto lanes) {
      lanes.store(result + rest + i, standardized(rest + i, lanes));
    });
  }
};

struct Smoothing {
  RowTransform inputs, weights;
  const float* bias;
};

// Made when the problem's cache is first asked for it. Unless x is then a sample, it only rotates.
Smoothing smoothing_of(const Linear& problem);

}  // namespace gluonqa::cpu::GLUONQA_BUILD
