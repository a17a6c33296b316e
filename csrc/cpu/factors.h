// The factors of a product, in the form that its innermost loop multiplies.
//
// That is float32, except in two builds for training. There each factor is rounded to 16 bits and
// shares a lane with the next along the depth, so one instruction does the work of two. Every array
// outside a product stays float32.
#pragma once

#include "cpu/matrix.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

#if defined(GLUONQA_BFLOAT16)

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
      store(scratch[k / 2] + i, reinterpret_cast<Vec>(shuffle<interleaved>(both, both)));
    });
  }
  return scratch;
}

inline Vec finish(Vec sum, const float*, const float*) { return sum; }

#elif defined(GLUONQA_INT16)

// A row of A, or a column of B, is scaled to a length of just under 2^15 and rounded to integers.
// So no sum overflows 32 bits, and a typical factor keeps 11 bits. The scale follows the last lane.
constexpr Index kFactorsPerLane = 2;

inline Vec multiply_add(Vec sum, Vec a, Vec b) {
  asm("vpaddd %1, %0, %0" : "+v"(sum) : "v"(_mm256_madd_epi16(__m256i(a), __m256i(b))));
  return sum;
}

inline Vec finish(Vec sum, const float* a_scale, const float* b_scales) {
  return __builtin_convertvector(Ints(sum), Vec) * *a_scale * load(b_scales);
}

// The least length stands for any squares that were too small for float32.
inline Vec scale_for(Vec squares) { return _mm256_sqrt_ps(squares + 1e-34f) * (1.0f / 32700); }

inline In factors_along(In from, Out scratch) {
  for (Index row = 0; row < from.rows; ++row) {
    const Vec scale = scale_for(splat(dot(from.cols, from[row], from[row]))), inverse = 1 / scale;
    for_vectors(from.cols, [&](Index k, auto lanes) {
      const __m256i whole = _mm256_cvtps_epi32(lanes.load(from[row] + k) * inverse);
      const __m128i narrow =
          _mm_packs_epi32(_mm256_castsi256_si128(whole), _mm256_extracti128_si256(whole, 1));
      std::memcpy(scratch[row] + k / 2, &narrow, sizeof narrow);
    });
    scratch[row][ceil_div(from.cols, 2)] = scale[0];
  }
  return scratch;
}

inline In factors_down(In from, Out scratch) {
  for_vectors(from.cols, [&](Index i, auto lanes) {
    const auto vector_at = [&](Index k) { return k < from.rows ? lanes.load(from[k] + i) : Vec{}; };
    Vec even{}, odd{};
    for (Index k = 0; k < from.rows; k += 2) {
      even += vector_at(k) * vector_at(k), odd += vector_at(k + 1) * vector_at(k + 1);
    }
    const Vec scale = scale_for(even + odd), inverse = 1 / scale;
    for (Index k = 0; k < from.rows; k += 2) {
      const auto whole_at = [&](Index at) {
        return Bits(_mm256_cvtps_epi32(vector_at(at) * inverse));
      };
      store(scratch[k / 2] + i, Vec((whole_at(k) & 0xffff) | whole_at(k + 1) << 16));
    }
    store(scratch[ceil_div(from.rows, 2)] + i, scale);
  });
  return scratch;
}

#else

constexpr Index kFactorsPerLane = 1;

inline Vec multiply_add(Vec sum, Vec a, Vec b) { return sum + a * b; }
inline Vec finish(Vec sum, const float*, const float*) { return sum; }
inline In factors_along(In from, Out) { return from; }
inline In factors_down(In from, Out) { return from; }

#endif

}  // namespace gluonqa::cpu::GLUONQA_BUILD
