// Spreads a row's outliers over many columns, by a randomized Hadamard transform.
//
// A transformer has a few activations that are dozens of times the rest, and their scale would
// leave the rest only a few levels. The transform is orthogonal, so rotating both factors of a
// product changes nothing but the rounding (Ashkboos et al., 2024). It needs no calibration data.
#pragma once

#include "cpu/simd.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

constexpr Index kRotated = 128;  // columns that are mixed with each other

// ±1 / √128. Without the signs, a row's mean would become an outlier itself.
inline constexpr auto kRotationFactors = [] {
  constexpr std::uint64_t kSigns[] = {0x243f6a8885a308d3, 0x13198a2e03707344};  // π's first bits
  std::array<float, kRotated> factors{};
  for (Index i = 0; i < kRotated; ++i) {
    factors[i] = kSigns[i / 64] >> i % 64 & 1 ? -0.08838834765f : 0.08838834765f;
  }
  return factors;
}();

template <int kDistance = 1>
[[gnu::always_inline]] inline Vec hadamard_within(Vec v) {
  const Vec signs = (lane_numbers() & kDistance) != 0 ? splat(-1) : splat(1);
  v = v * signs + shuffle<swapped<kDistance>>(v, v);
  if constexpr (2 * kDistance < kLanes) v = hadamard_within<2 * kDistance>(v);
  return v;
}

// The sets of 128 columns take turns in pieces of 16, so that no group of quantize.h lies within an
// outlier's set. Columns past the last whole set are copied.
inline void rotate(Index count, const float* x, float* rotated) {
  constexpr Index kPiece = 16, kVectors = kRotated / kLanes;
  const Index sets = count / kRotated;
  for (Index set = 0; set < sets; ++set) {
    const auto column = [&](Index i) { return (i / kPiece * sets + set) * kPiece + i % kPiece; };
    Vec v[kVectors];
#pragma GCC unroll 32
    for (Index i = 0; i < kVectors; ++i) {
      v[i] = hadamard_within(load(x + column(i * kLanes)) * load(&kRotationFactors[i * kLanes]));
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
    for (Index i = 0; i < kVectors; ++i) store(rotated + column(i * kLanes), v[i]);
  }
  copy(count % kRotated, x + sets * kRotated, rotated + sets * kRotated);
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
