// x ≈ scale × bytes, with one scale for a token's activations or for an output's weights.
//
// The scale is the least with which no sum of byte_products.h can overflow, on any processor:
// - Each byte lies in -127..127.
// - The 32 bytes that meet in a sum of 16 bits have a length of at most 181. By Cauchy and Schwarz,
//   that sum is then at most 181² < 2^15. Numbers that are spread normally lose half a bit by this.
// - Two neighbouring weights add up to at most 128, as AVX2 saturates the sum of their products
//   with two bytes of up to 255.
#pragma once

#include "cpu/byte_products.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

enum class Role { kActivations, kWeights };

// Writes whole vectors of bytes, and returns their scale. That is NaN if any number is.
template <Role kRole>
[[gnu::flatten]] inline float quantize(Index count, const float* x, std::int8_t* bytes) {
  constexpr Index kGroup = kNarrowSteps * kBytesPerLane;
  constexpr float kMostByte = 127, kMostLength = 178;  // rounding adds up to √32 / 2
  Vec peak{}, longest{}, total{};                      // all squared
  const auto measure = [&](Index first, Index size) {
    Vec length{};
    for_vectors(size, [&](Index i, auto lanes) {
      const Vec v = lanes.load(x + first + i), pair = v + shuffle<swapped<1>>(v, v);
      length += v * v;
      peak = max(peak, kRole == Role::kWeights ? max(v * v, pair * pair) : v * v);
    });
    length += shuffle<swapped<1>>(length, length);
    if constexpr (kLanes > 4) length += shuffle<swapped<4>>(length, length);
    if constexpr (kLanes > 8) length += shuffle<swapped<8>>(length, length);
    longest = max(longest, length), total += length;
  };
  Index first = 0;
  for (; first + kGroup <= count; first += kGroup) measure(first, kGroup);
  if (first < count) measure(first, count - first);

  const Vec least =
      max(peak * (1 / (kMostByte * kMostByte)), longest * (1 / (kMostLength * kMostLength)));
  const float scale = std::sqrt(max_of(least)), inverse = scale > 0 ? 1 / scale : 0;
  // Leaves the rounded number in the sum's last bits.
  constexpr float kRounder = 12582912.0f + (kRole == Role::kActivations ? kZeroPoint : 0);
  for_vectors(count, [&](Index i, auto lanes) {
    store_low_bytes(bytes + i, Ints(lanes.load(x + i) * inverse + kRounder));
  });
  return scale + 0 * sum_of(total);
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
