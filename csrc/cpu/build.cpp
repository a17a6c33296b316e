// All CPU kernels for one instruction set, in the namespace GLUONQA_BUILD.
//
// The linker keeps one copy of each inline function and template, from any object. So the compiler
// gets no flag such as -mavx2: GLUONQA_TARGET applies only after every shared header is included,
// and the kernels' own files include no such header that isn't listed here.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#if defined(__SSE__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "cpu/kernels.h"
#include "runtime/buffer.h"
#include "runtime/threads.h"

// These expand the macros in their argument, which #pragma and # alone would not.
#define GLUONQA_QUOTE(...) #__VA_ARGS__
#define GLUONQA_STRING(...) GLUONQA_QUOTE(__VA_ARGS__)
#define GLUONQA_PRAGMA(...) _Pragma(GLUONQA_QUOTE(__VA_ARGS__))

#if defined(GLUONQA_TARGET) && defined(__clang__)
GLUONQA_PRAGMA(clang attribute push(__attribute__((target(GLUONQA_TARGET))), apply_to = function))
#elif defined(GLUONQA_TARGET)
#pragma GCC push_options
GLUONQA_PRAGMA(GCC target(GLUONQA_TARGET))
#endif

#include "cpu/additive_scores.cpp"
#include "cpu/attention_rnn.cpp"
#include "cpu/batch_dot.cpp"
#include "cpu/best_spans.cpp"
#include "cpu/conv_max_pool.cpp"
#include "cpu/dropout.cpp"
#include "cpu/gemm.cpp"
#include "cpu/gemm_int8.cpp"
#include "cpu/layer_norm.cpp"
#include "cpu/linear.cpp"
#include "cpu/masked_softmax.cpp"
#include "cpu/multi_head_attention.cpp"
#include "cpu/optimizer_step.cpp"
#include "cpu/orthogonalize.cpp"
#include "cpu/project.cpp"
#include "cpu/rnn.cpp"
#include "cpu/sigmoid_gate.cpp"
#include "cpu/smoothing.cpp"
#include "cpu/sweep.cpp"

#if defined(GLUONQA_TARGET) && defined(__clang__)
#pragma clang attribute pop
#elif defined(GLUONQA_TARGET)
#pragma GCC pop_options
#endif

namespace gluonqa::cpu::GLUONQA_BUILD {

// Constant, so that loading the module runs none of this build's code.
extern const Kernels kKernels;
constexpr Kernels kKernels = [] {
  Kernels table{};
  table.name = GLUONQA_STRING(GLUONQA_BUILD);
  table.best_spans = best_spans;
  table.masked_softmax = masked_softmax;
  table.masked_softmax_backward = masked_softmax_backward;
  table.additive_scores = additive_scores;
  table.additive_scores_backward = additive_scores_backward;
  table.batch_dot = batch_dot;
  table.batch_dot_backward = batch_dot_backward;
  table.project = project;
  table.project_backward = project_backward;
  table.linear = linear;
  table.linear_backward = linear_backward;
  table.layer_norm = layer_norm;
  table.layer_norm_backward = layer_norm_backward;
  table.multi_head_attention = multi_head_attention;
  table.multi_head_attention_backward = multi_head_attention_backward;
  table.rnn = rnn;
  table.rnn_backward = rnn_backward;
  table.attention_rnn = attention_rnn;
  table.attention_rnn_backward = attention_rnn_backward;
  table.sigmoid_gate = sigmoid_gate;
  table.sigmoid_gate_backward = sigmoid_gate_backward;
  table.dropout = dropout;
  table.conv_max_pool = conv_max_pool;
  table.conv_max_pool_backward = conv_max_pool_backward;
  table.optimizer_step = optimizer_step;
  table.l2_norm = l2_norm;
  table.orthogonalize = orthogonalize;
  return table;
}();

}  // namespace gluonqa::cpu::GLUONQA_BUILD
