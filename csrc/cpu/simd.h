// A vector of floats as wide as the build's instruction set, and the functions that we need of it.
#pragma once

#include "core/arithmetic.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

constexpr Index kLanes = GLUONQA_LANES;
#if GLUONQA_LANES == 16 || defined(__aarch64__)
constexpr Index kRegisters = 32;
#else
constexpr Index kRegisters = 16;
#endif

using Vec [[gnu::vector_size(4 * kLanes)]] = float;
using Ints [[gnu::vector_size(4 * kLanes)]] = std::int32_t;
using Bits [[gnu::vector_size(4 * kLanes)]] = std::uint32_t;

constexpr Index whole_vectors(Index count) { return ceil_div(count, kLanes) * kLanes; }

inline Vec splat(float x) { return x - Vec{}; }

inline Ints lane_numbers() {
  Ints numbers;
  for (int lane = 0; lane < kLanes; ++lane) numbers[lane] = lane;
  return numbers;
}

// All lanes of a vector in memory.
struct AllLanes {
  static constexpr Index count = kLanes;
  using Unaligned [[gnu::vector_size(4 * kLanes), gnu::aligned(4)]] = float;
  Vec load(const float* from, float = 0) const { return *reinterpret_cast<const Unaligned*>(from); }
  void store(float* to, Vec v) const { *reinterpret_cast<Unaligned*>(to) = v; }
};

// Only the first lanes: memory past them is not touched, and `load` gives `fill` there.
struct FirstLanes {
  Index count;
#if GLUONQA_LANES == 16
  __mmask16 mask() const { return (1u << count) - 1; }
  Vec load(const float* from, float fill = 0) const {
    return _mm512_mask_loadu_ps(splat(fill), mask(), from);
  }
  void store(float* to, Vec v) const { _mm512_mask_storeu_ps(to, mask(), v); }
#else
  Vec load(const float* from, float fill = 0) const {
#if GLUONQA_LANES == 8
    const Ints mask = lane_numbers() < static_cast<int>(count);
    return mask ? Vec(_mm256_maskload_ps(from, reinterpret_cast<__m256i>(mask))) : splat(fill);
#else
    Vec v = splat(fill);
    for (int lane = 0; lane < kLanes; ++lane) v[lane] = lane < count ? from[lane] : fill;
    return v;
#endif
  }
  // Lane by lane, as AVX2's masked store is very slow on AMD.
  void store(float* to, Vec v) const {
    for (int lane = 0; lane < kLanes; ++lane) {
      if (lane < count) to[lane] = v[lane];
    }
  }
#endif
};

inline Vec load(const float* from) { return AllLanes{}.load(from); }
inline void store(float* to, Vec v) { AllLanes{}.store(to, v); }

// Calls body(offset, lanes) on each vector of an array, the ragged last one included.
template <class Body>
[[gnu::always_inline, gnu::flatten]] inline void for_vectors(Index count, Body body) {
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) body(i, AllLanes{});
  if (i < count) body(i, FirstLanes{count - i});
}

// Gives `a` where either is NaN.
inline Vec max(Vec a, Vec b) { return b > a ? b : a; }

inline Vec abs(Vec v) { return Vec(Ints(v) & 0x7fffffff); }

// Keeps the compiler from merging the arithmetic before it with that after it.
[[gnu::always_inline]] inline Vec opaque(Vec v) {
#if defined(__SSE__)
  asm("" : "+v"(v));
#elif defined(__aarch64__)
  asm("" : "+w"(v));
#else
  asm("" : "+m"(v));
#endif
  return v;
}

template <int (*kSource)(int), class Vector, int... kLane>
inline Vector shuffle(Vector a, Vector b, std::integer_sequence<int, kLane...>) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, kSource(kLane)...);
#else
  constexpr decltype(a < b) kSources{kSource(kLane)...};
  return __builtin_shuffle(a, b, kSources);
#endif
}

// Lane i of the result is lane kSource(i) of a and b joined.
template <int (*kSource)(int), class Vector>
inline Vector shuffle(Vector a, Vector b) {
  return shuffle<kSource>(a, b, std::make_integer_sequence<int, sizeof(a) / sizeof(a[0])>());
}

// Sources for `shuffle`. This one takes turns between two runs that lie kLanes apart.
constexpr int interleaved(int lane) { return lane / 2 + lane % 2 * kLanes; }
template <int kDistance>
constexpr int swapped(int lane) {
  return lane ^ kDistance;
}

// Every lane of the result holds all of v's lanes combined. Give the lambda a capture default, or
// GCC adds a plain function for it that lacks the build's instruction set.
template <int kDistance = kLanes / 2, class Vector, class Combine>
[[gnu::always_inline]] inline Vector across_lanes(Vector v, Combine combine) {
  v = combine(v, shuffle<swapped<kDistance>>(v, v));
  if constexpr (kDistance > 1) v = across_lanes<kDistance / 2>(v, combine);
  return v;
}

inline float sum_of(Vec v) {
  return across_lanes(v, [&](Vec a, Vec b) { return a + b; })[0];
}

inline float max_of(Vec v) {
  return across_lanes(v, [&](Vec a, Vec b) { return max(a, b); })[0];
}

// e^x = 2^n e^r with |r| <= ln(2) / 2, to a relative 3e-7. It is 0 below -87 and level above 87.
inline Vec exp(Vec x) {
  constexpr float kRounder = 12582912.0f + 127.0f;  // leaves n, biased, in the sum's last bits
  const Vec bounded = x > 87.0f ? splat(87.0f) : x;
  const Vec shifted = bounded * 1.44269504f + kRounder;
  const Vec n = shifted - kRounder;
  const Vec r = bounded - n * 0.693359375f + n * 2.12194440e-4f;
  Vec series = r * (1.0f / 720) + 1.0f / 120;
#pragma GCC unroll 5
  for (float coefficient : {1.0f / 24, 1.0f / 6, 0.5f, 1.0f, 1.0f}) {
    series = series * r + coefficient;
  }
  const Vec power = reinterpret_cast<Vec>(reinterpret_cast<Bits>(shifted) << 23);
  return x < -87.0f ? Vec{} : series * power;
}

inline Vec sigmoid(Vec x) { return 1.0f / (1.0f + exp(-x)); }
inline Vec tanh(Vec x) { return tanh_from_gap(tanh_gap(exp(2.0f * x))); }

inline void copy(Index count, const float* from, float* to) {
  for_vectors(count, [&](Index i, auto lanes) { lanes.store(to + i, lanes.load(from + i)); });
}

inline void fill(Index count, float value, float* to) {
  for_vectors(count, [&](Index i, auto lanes) { lanes.store(to + i, splat(value)); });
}

inline void add(Index count, const float* from, float* to) {
  for_vectors(count, [&](Index i, auto lanes) {
    lanes.store(to + i, lanes.load(to + i) + lanes.load(from + i));
  });
}

inline float dot(Index count, const float* a, const float* b) {
  Vec sum{};
  for_vectors(count, [&](Index i, auto lanes) { sum += lanes.load(a + i) * lanes.load(b + i); });
  return sum_of(sum);
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
