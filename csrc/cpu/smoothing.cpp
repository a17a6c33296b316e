// Fits a Smoothing to a sample of a layer's inputs.
#include "cpu/smoothing.h"

namespace gluonqa::cpu::GLUONQA_BUILD {
namespace {

// The rows of a Smoothing's memory, which ends with the bias.
enum { kInputCenter, kInputFactor, kWeightCenter, kWeightFactor, kBias };

// Without these, a row's mean would become an outlier of the rotation.
float random_sign(Index column) {
  constexpr std::uint64_t kBits[] = {0x243f6a8885a308d3, 0x13198a2e03707344, 0xa4093822299f31d0};
  return kBits[column / 64 % 3] >> column % 64 & 1 ? -1 : 1;  // π's fraction
}

void measure(In sample, float* mean, float* variance) {
  sum_rows(sample, mean);
  for_vectors(sample.cols, [&](Index i, auto lanes) {
    const float share = 1.0f / std::max<Index>(sample.rows, 1);
    const Vec center = lanes.load(mean + i) * share;
    Vec squares{};
    for (Index row = 0; row < sample.rows; ++row) {
      const Vec deviation = lanes.load(sample[row] + i) - center;
      squares += deviation * deviation;
    }
    lanes.store(mean + i, center), lanes.store(variance + i, squares * share);
  });
}

void fit(const Linear& p, Out rows) {
  std::vector<float> variance(p.inputs);
  measure({p.x, p.is_sample ? p.rows : 0, p.inputs}, rows[kInputCenter], variance.data());
  // An input that is quiet in a small sample may not be in the next text.
  const float floor = std::accumulate(variance.begin(), variance.end(), 0.0f) / (2 * p.inputs);
  for (Index i = 0; i < p.inputs; ++i) {
    const float spread = floor > 0 ? std::sqrt(std::sqrt(variance[i] / floor + 1)) : 1;
    const bool is_rotated = i < p.inputs / kRotated * kRotated;
    const float unit = random_sign(i) / std::sqrt(is_rotated ? kRotated : 1);  // H Hᵀ = 128 I
    rows[kInputFactor][i] = unit / spread;
    rows[kWeightFactor][i] = unit * spread;
    rows[kWeightCenter][i] = 0;
  }
  parallel_ranges(p.outputs, 1, p.outputs * p.inputs, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      rows[kBias][i] = p.bias[i] + dot(p.inputs, p.weight + i * p.inputs, rows[kInputCenter]);
    }
  });
}

}  // namespace

Smoothing smoothing_of(const Linear& p) {
  const auto make = [&] {
    runtime::Buffer memory(kBias * p.inputs + p.outputs);
    fit(p, {memory.data(), kBias, p.inputs});
    return memory;
  };
  const In rows{p.weight_cache->get({p.bias, 1, p.outputs, p.outputs, Precision::kInt8}, make),
                kBias, p.inputs};
  return {{rows[kInputCenter], rows[kInputFactor]},
          {rows[kWeightCenter], rows[kWeightFactor]},
          rows[kBias]};
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
