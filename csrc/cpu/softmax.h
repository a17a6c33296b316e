// The softmax of one row and its gradient.
#pragma once

#include "cpu/simd.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

// Writes `width` weights, of which those from `length` on are padding. Scores of -inf count as
// padding too. The weights may take the place of the scores.
//
// A short row is one long chain of dependent steps, so kRows adjacent ones may take each together.
template <bool kLog, int kRows = 1>
[[gnu::flatten]] inline void softmax_row(Index length, Index width, const float* scores,
                                         float* weights) {
  const auto each_row = [width](auto step) {
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) step(row, row * width);
  };
  // The ragged vector stays in a register, where it is also the start of the padding.
  const Index whole = length / kLanes * kLanes;
  const FirstLanes rest{length - whole};
  Vec ragged[kRows], peak[kRows], norm[kRows];

  each_row([&](int r, Index at) {
    ragged[r] = rest.load(scores + at + whole, -kInfinity);
    peak[r] = max(splat(kLeastPeak), ragged[r]);
  });
  for (Index i = 0; i < whole; i += kLanes) {
    each_row([&](int r, Index at) { peak[r] = max(peak[r], load(scores + at + i)); });
  }
  each_row([&](int r, Index) { peak[r] = splat(max_of(peak[r])); });

  each_row([&](int r, Index) {
    norm[r] = exp(ragged[r] - peak[r]);
    ragged[r] = kLog ? ragged[r] - peak[r] : norm[r];
  });
  for (Index i = 0; i < whole; i += kLanes) {
    each_row([&](int r, Index at) {
      const Vec shifted = load(scores + at + i) - peak[r], e = exp(shifted);
      store(weights + at + i, kLog ? shifted : e);
      norm[r] += e;
    });
  }
  each_row([&](int r, Index) {
    const float total = sum_of(norm[r]) + kLeastTotal;
    norm[r] = splat(kLog ? std::log(total) : 1 / total);
  });

  const Vec padding = splat(kLog ? -kInfinity : 0);
  each_row([&](int r, Index at) {
    const auto normalized = [&](Vec v) { return kLog ? v - norm[r] : v * norm[r]; };
    float* const row = weights + at;
    for (Index i = 0; i < whole; i += kLanes) store(row + i, normalized(load(row + i)));
    Vec next = lane_numbers() < static_cast<int>(rest.count) ? normalized(ragged[r]) : padding;
    for_vectors(width - whole, [&](Index i, auto lanes) {
      lanes.store(row + whole + i, next);
      next = padding;
    });
  });
}

// The same for adjacent rows of one length.
template <bool kLog>
inline void softmax_rows(Index count, Index length, Index width, const float* scores,
                         float* weights) {
  constexpr int kRowsTogether = 4;
  constexpr Index kShortRow = 4 * kLanes;  // a longer row has enough independent work of its own
  Index at = 0;
  for (; count >= kRowsTogether && width <= kShortRow; count -= kRowsTogether) {
    softmax_row<kLog, kRowsTogether>(length, width, scores + at, weights + at);
    at += kRowsTogether * width;
  }
  for (; count > 0; --count, at += width) {
    softmax_row<kLog>(length, width, scores + at, weights + at);
  }
}

// Writes the first `length` gradients, which may take the place of `d_weights`.
template <bool kLog>
inline void softmax_row_backward(Index length, const float* weights, const float* d_weights,
                                 float* d_scores) {
  Vec totals{};
  for_vectors(length, [&](Index i, auto lanes) {
    totals += lanes.load(d_weights + i) * (kLog ? splat(1) : lanes.load(weights + i));
  });
  const float total = sum_of(totals);
  for_vectors(length, [&](Index i, auto lanes) {
    const Vec weight = lanes.load(weights + i), d = lanes.load(d_weights + i);
    lanes.store(d_scores + i, kLog ? d - exp(weight) * total : weight * (d - total));
  });
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
