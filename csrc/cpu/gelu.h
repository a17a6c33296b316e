// GELU(x) = x Φ(x), where Φ is the normal distribution function (Hendrycks and Gimpel, 2016).
#pragma once

#include "cpu/simd.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

// Φ(-t) for t >= 0, to 1e-6 (Abramowitz and Stegun, 26.2.19).
inline Vec normal_tail(Vec t) {
  Vec series = t * 0.0000053830f + 0.0000488906f;
#pragma GCC unroll 5
  for (float coefficient : {0.0000380036f, 0.0032776263f, 0.0211410061f, 0.0498673470f, 1.0f}) {
    series = series * t + coefficient;
  }
#pragma GCC unroll 4
  for (int power = 1; power < 16; power *= 2) series *= series;
  return 0.5f / series;
}

inline Vec gelu(Vec x) { return max(x, Vec{}) - abs(x) * normal_tail(abs(x)); }

inline Vec gelu_slope(Vec x) {
  const Vec tail = normal_tail(abs(x)), density = 0.3989422804f * exp(-0.5f * x * x);
  return (x < 0.0f ? tail : 1 - tail) + x * density;
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
