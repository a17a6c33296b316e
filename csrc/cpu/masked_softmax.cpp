// weights_j = e^(s_j) / Σ_k e^(s_k) over k < length, or its logarithm.
//
// Each row is finished while it is in the first-level cache, and padding costs only its store.
#include "cpu/parallel.h"
#include "cpu/softmax.h"

namespace gluonqa::cpu::GLUONQA_BUILD {
namespace {

// Calls body(offset, count, length) on runs of rows that share a length.
template <class Body>
void for_rows(const MaskedSoftmax& p, Body body) {
  const Index rows = p.batch * p.rows;
  parallel_ranges(rows, 1, 4 * rows * (p.width + 32), [&](Index first, Index count) {
    for (Index row = first, b = first / p.rows; row < first + count; ++b) {
      const Index stop = std::min((b + 1) * p.rows, first + count);
      body(row * p.width, stop - row, p.lengths[b]);
      row = stop;
    }
  });
}

template <bool kLog>
void forward(const MaskedSoftmax& p, const float* scores, float* weights) {
  for_rows(p, [=, width = p.width](Index at, Index count, Index length) {
    softmax_rows<kLog>(count, length, width, scores + at, weights + at);
  });
}

template <bool kLog>
void backward(const MaskedSoftmax& p, const float* weights, const float* d_weights,
              float* d_scores) {
  for_rows(p, [=, width = p.width](Index at, Index count, Index length) {
    for (; count > 0; --count, at += width) {
      softmax_row_backward<kLog>(length, weights + at, d_weights + at, d_scores + at);
      fill(width - length, 0, d_scores + at + length);
    }
  });
}

}  // namespace

void masked_softmax(const MaskedSoftmax& p, const float* scores, float* weights) {
  (p.log ? forward<true> : forward<false>)(p, scores, weights);
}

void masked_softmax_backward(const MaskedSoftmax& p, const float* weights, const float* d_weights,
                             float* d_scores) {
  (p.log ? backward<true> : backward<false>)(p, weights, d_weights, d_scores);
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
