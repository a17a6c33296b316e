// y = gain ∘ (s - mean s) / √(variance s + ε) + bias, where s = x + residual (Ba et al., 2016).
//
// A row stays in the cache for all its passes, and the backward pass normalizes it again.
#include "cpu/parallel.h"

namespace gluonqa::cpu::GLUONQA_BUILD {
namespace {

// Writes s - mean s, and returns the factor that normalizes it.
float center_row(const LayerNorm& p, Index row, float* centered) {
  const float *x = p.x + row * p.width, *residual = p.residual + row * p.width;
  Vec total{};
  for_vectors(p.width, [&](Index i, auto lanes) {
    const Vec sum = lanes.load(x + i) + lanes.load(residual + i);
    lanes.store(centered + i, sum);
    total += sum;
  });
  const float mean = sum_of(total) / p.width;
  Vec squares{};
  for_vectors(p.width, [&](Index i, auto lanes) {
    const Vec deviation = lanes.load(centered + i, mean) - mean;
    lanes.store(centered + i, deviation);
    squares += deviation * deviation;
  });
  return 1 / std::sqrt(sum_of(squares) / p.width + p.epsilon);
}

}  // namespace

void layer_norm(const LayerNorm& p, float* y) {
  parallel_ranges(p.rows, 1, 4 * p.rows * p.width, [&](Index first, Index count) {
    for (Index row = first; row < first + count; ++row) {
      float* const to = y + row * p.width;
      const float factor = center_row(p, row, to);
      for_vectors(p.width, [&](Index i, auto lanes) {
        const Vec normal = lanes.load(to + i) * factor;
        lanes.store(to + i, normal * lanes.load(p.gain + i) + lanes.load(p.bias + i));
      });
    }
  });
}

void layer_norm_backward(const LayerNorm& p, const float* d_y, const LayerNormGradients& d) {
  const Matrix d_both(1, 2 * p.width);  // of the gain, and then of the bias
  parallel_sum_rows(p.rows, d_both.cols, d_both.data, [&](Index row, float* d_gain) {
    const float* const d_out = d_y + row * p.width;
    float *const d_x = d.x + row * p.width, *const centered = d.residual + row * p.width;
    const float factor = center_row(p, row, centered);
    Vec total{}, along{};
    for_vectors(p.width, [&](Index i, auto lanes) {
      const Vec normal = lanes.load(centered + i) * factor, given = lanes.load(d_out + i);
      const Vec d_normal = given * lanes.load(p.gain + i);
      lanes.store(d_gain + i, lanes.load(d_gain + i) + given * normal);
      total += d_normal, along += d_normal * normal;
    });
    add(p.width, d_out, d_gain + p.width);
    const float mean = sum_of(total) / p.width, slope = sum_of(along) / p.width * factor;
    for_vectors(p.width, [&](Index i, auto lanes) {
      const Vec d_normal = lanes.load(d_out + i) * lanes.load(p.gain + i);
      lanes.store(d_x + i, factor * (d_normal - mean - slope * lanes.load(centered + i)));
    });
    copy(p.width, d_x, d.residual + row * p.width);
  });
  copy(p.width, d_both.data, d.gain);
  copy(p.width, d_both.data + p.width, d.bias);
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
