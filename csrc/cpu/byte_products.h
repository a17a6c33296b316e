// The innermost step of an int8 product, in each instruction set.
//
// A 32-bit lane holds four bytes along the depth. `multiply_add` multiplies those of two vectors
// and adds the products to a `Partial`, and `widen` gives each lane's sum. VNNI and Arm's dot
// product sum in 32 bits. The others are faster if they stay in 16 bits for a run of
// steps, with bytes 0 and 1 in one sum and bytes 2 and 3 in another. Those sums may wrap around on
// the way, but quantize.h chooses scales with which they end in range. So every path is exact.
#pragma once

#include "cpu/simd.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

constexpr Index kBytesPerLane = 4;
constexpr Index kNarrowSteps = 16;  // that a sum of 16 bits lasts for

using Bytes [[gnu::vector_size(4 * kLanes)]] = std::int8_t;
using Shorts [[gnu::vector_size(4 * kLanes)]] = std::int16_t;
using WrappingShorts [[gnu::vector_size(4 * kLanes)]] = std::uint16_t;

#if defined(GLUONQA_VNNI)

using Partial = Ints;
constexpr Index kRunSteps = 128;
constexpr int kZeroPoint = 128;  // added to each byte of `a`, which x86 takes as unsigned

inline Partial multiply_add(Partial sum, Ints a, Ints b) {
  return Ints(_mm512_dpbusd_epi32(__m512i(sum), __m512i(a), __m512i(b)));
}
inline Ints widen(Partial sum) { return sum; }

#elif GLUONQA_LANES > 4

using Partial = WrappingShorts;
constexpr Index kRunSteps = kNarrowSteps;
constexpr int kZeroPoint = 128;

#if GLUONQA_LANES == 16
inline Partial pair_products(Ints a, Ints b) {
  return Partial(_mm512_maddubs_epi16(__m512i(a), __m512i(b)));
}
inline Ints widen(Partial sum) {
  return Ints(_mm512_madd_epi16(__m512i(sum), _mm512_set1_epi16(1)));
}
#else
inline Partial pair_products(Ints a, Ints b) {
  return Partial(_mm256_maddubs_epi16(__m256i(a), __m256i(b)));
}
inline Ints widen(Partial sum) {
  return Ints(_mm256_madd_epi16(__m256i(sum), _mm256_set1_epi16(1)));
}
#endif

// In assembly, as a compiler would regroup a run's additions and run out of registers.
inline Partial multiply_add(Partial sum, Ints a, Ints b) {
  asm("vpaddw %1, %0, %0" : "+v"(sum) : "v"(pair_products(a, b)));
  return sum;
}

#elif defined(__ARM_FEATURE_DOTPROD)

using Partial = Ints;
constexpr Index kRunSteps = 128;
constexpr int kZeroPoint = 0;

inline Partial multiply_add(Partial sum, Ints a, Ints b) {
  return Ints(vdotq_s32(int32x4_t(sum), int8x16_t(a), int8x16_t(b)));
}
inline Ints widen(Partial sum) { return sum; }

#elif defined(__aarch64__)

struct Partial {
  int16x8_t low, high;  // a sum for each byte
};
constexpr Index kRunSteps = kNarrowSteps;
constexpr int kZeroPoint = 0;

inline Partial multiply_add(Partial sum, Ints a, Ints b) {
  return {vmlal_s8(sum.low, vget_low_s8(int8x16_t(a)), vget_low_s8(int8x16_t(b))),
          vmlal_high_s8(sum.high, int8x16_t(a), int8x16_t(b))};
}
inline Ints widen(Partial sum) { return Ints(vpaddlq_s16(vpaddq_s16(sum.low, sum.high))); }

#else

using Partial = WrappingShorts;
constexpr Index kRunSteps = kNarrowSteps;
constexpr int kZeroPoint = 0;

inline Partial multiply_add(Partial sum, Ints a, Ints b) {
  const auto high = [](auto bytes) { return Partial(Shorts(bytes) >> 8); };
  return sum + high(a) * high(b) + high(Partial(a) << 8) * high(Partial(b) << 8);
}
inline Ints widen(Partial sum) { return (Ints(sum) >> 16) + (Ints(Bits(sum) << 16) >> 16); }

#endif

// Four bytes in every lane.
inline Ints splat_bytes(const std::int8_t* from) {
  std::int32_t word;
  std::memcpy(&word, from, sizeof word);
  return word + Ints{};
}

// Stores the lowest byte of each lane.
inline void store_low_bytes(std::int8_t* to, Ints v) {
#if GLUONQA_LANES == 8  // where the compiler's own conversion goes lane by lane
  const __m256i low = _mm256_shuffle_epi8(__m256i(v), _mm256_set1_epi32(0x0c080400));
  const __m128i bytes =
      _mm_unpacklo_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1));
#else
  using Narrow [[gnu::vector_size(kLanes)]] = std::int8_t;
  const Narrow bytes = __builtin_convertvector(v, Narrow);
#endif
  std::memcpy(to, &bytes, kLanes);
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
