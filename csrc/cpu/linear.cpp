// y = x Wᵀ + b, or GELU of that.
//
// The bias and GELU are applied to each part of the product while it is in the cache. In int8 the
// threads share the columns, so each reads only its own part of the weight from memory.
#include "cpu/weight.h"

namespace gluonqa::cpu::GLUONQA_BUILD {
namespace {

struct LinearTape : Tape {
  runtime::Buffer sums;  // before GELU
};

void linear_int8(const Linear& p, In x, Out y, float* activated) {
  const Smoothing smoothing = smoothing_of(p);
  const Int8Panels weight =
      int8_panels_of({p.weight, p.outputs, p.inputs}, &smoothing.weights, *p.weight_cache);
  const Epilogue epilogue{smoothing.bias, activated};
  Int8Rows quantized;
  quantized.resize(x.rows, x.cols);
  parallel_ranges(x.rows, 1, 4 * x.rows * x.cols, [&](Index row, Index rows) {
    quantized.assign(row, x.row_range(row, rows), &smoothing.inputs);
  });
  parallel_ranges(y.cols, kPanelCols, y.rows * y.cols * x.cols / 8, [&](Index col, Index cols) {
    gemm(quantized, weight.from(col), y.col_range(col, cols), kOverwrite,
         epilogue.from(0, col, y.stride), thread_prefetcher());
  });
}

void linear_float(const Linear& p, In x, Out y, float* activated) {
  Packed own;
  const Panels weight = panels_of(transpose({p.weight, p.outputs, p.inputs}), p.weight_cache, own);
  const Epilogue epilogue{p.bias, activated};
  parallel_blocks(y, x.cols, [&](Index row, Index rows, Index col, Index cols) {
    gemm(x.row_range(row, rows), weight.from(col), y.row_range(row, rows).col_range(col, cols),
         kOverwrite, epilogue.from(row, col, y.stride), thread_prefetcher());
  });
}

}  // namespace

std::unique_ptr<Tape> linear(const Linear& p, float* y) {
  auto tape = std::make_unique<LinearTape>();
  const bool keeps_sums = p.gelu && !p.weight_cache;
  if (keeps_sums) tape->sums = runtime::Buffer(p.rows * p.outputs);
  const Out sums{keeps_sums ? tape->sums.data() : y, p.rows, p.outputs};
  const bool in_int8 = suits_int8({p.weight, p.outputs, p.inputs}, p.weight_cache);
  (in_int8 ? linear_int8 : linear_float)(p, {p.x, p.rows, p.inputs}, sums, p.gelu ? y : nullptr);
  return tape;
}

void linear_backward(const Linear& p, const Tape& tape, const float* d_y,
                     const LinearGradients& d) {
  const float* const sums = static_cast<const LinearTape&>(tape).sums.data();
  const runtime::Buffer through_gelu(p.gelu ? p.rows * p.outputs : 0);
  const In d_sums{p.gelu ? through_gelu.data() : d_y, p.rows, p.outputs};
  parallel_sum_rows(p.rows, p.outputs, d.bias, [&](Index row, float* d_bias) {
    const Index at = row * p.outputs;
    for_vectors(p.gelu ? p.outputs : 0, [&](Index i, auto lanes) {
      const Vec slope = gelu_slope(lanes.load(sums + at + i));
      lanes.store(through_gelu.data() + at + i, lanes.load(d_y + at + i) * slope);
    });
    add(p.outputs, d_sums[row], d_bias);
  });
  parallel_gemm(d_sums, In{p.weight, p.outputs, p.inputs}, {d.x, p.rows, p.inputs});
  parallel_gemm(transpose(d_sums), In{p.x, p.rows, p.inputs}, {d.weight, p.outputs, p.inputs});
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
