// The CPU kernels' interface. build.cpp compiles them once for each instruction set.
//
// Arrays are contiguous float32. Lengths must lie within their axis. Padding is never read, and
// every element of every output and gradient is written.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/problems.h"
#include "runtime/weight_cache.h"

namespace gluonqa::cpu {

// A problem that has one is for inference: its weights never change, and it has no backward pass.
using runtime::PackedWeightCache;
using runtime::Precision;

// What a forward pass keeps for its backward pass.
struct Tape {
  virtual ~Tape() = default;
};

struct BatchDot {
  Index batch, rows, depth, cols;
  const float* a;  // (batch, rows, depth)
  const float* b;  // (batch, depth, cols), or (batch, cols, depth) if transposed
  bool transposed;
};

// A part of a projection's input, which meets `width` columns of the weight from `column` on.
struct Term {
  enum Kind {
    kDense,    // x
    kFrozen,   // x, whose gradient is left unwritten
    kMixture,  // mixing · x, where x is (batch, sources, width) and mixing (batch, rows, sources)
    kScaled,   // x, and also x ∘ scale from `scaled_column` on, where scale is (batch, 1, width)
  } kind;
  Index width, column, scaled_column, sources;
  const float *x, *factor;  // the factor is the mixing or the scale
  float *d_x, *d_factor;
};
struct Projection {
  Index batch, rows, inputs, outputs;
  std::vector<Term> terms;
  const float* weight;              // (outputs, inputs)
  const Length* lengths;            // of the rows, or null where nothing is padded
  PackedWeightCache* weight_cache;  // or null
};

struct Linear {
  Index rows, inputs, outputs;
  const float *x, *weight, *bias;  // the weight is (outputs, inputs)
  bool gelu;
  bool is_sample;  // whether x is typical of the inputs to come, which int8 can then round better
  PackedWeightCache* weight_cache;  // or null
};
struct LinearGradients {
  float *x, *weight, *bias;
};

struct LayerNorm {
  Index rows, width;
  const float *x, *residual, *gain, *bias;
  float epsilon;
};
struct LayerNormGradients {
  float *x, *residual, *gain, *bias;
};

// The sequences' tokens lie end to end. The heads divide the width among them.
struct MultiHeadAttention {
  Index batch, width, heads;
  const float* qkv;  // (tokens, 3 x width): queries, keys and values
  const Length* lengths;
};

enum class Cell { kGru, kLstm };
constexpr Index gate_count(Cell cell) { return cell == Cell::kGru ? 3 : 4; }

// T is `const float` for values and `float` for their gradients. g is gates x hidden.
template <class T>
struct CellWeights {
  T* input_bias;    // (directions x g)
  T* state_weight;  // (directions x g, hidden)
  T* state_bias;    // (directions x g)
};

// States are (batch, steps, directions x hidden). The second direction runs backwards.
struct Rnn {
  Cell cell;
  Index batch, steps, hidden, directions;
  const Length* lengths;
  CellWeights<const float> weights;
  PackedWeightCache* weight_cache;  // or null
};

// w is the width of context and question, a that of the attention.
template <class T>
struct AttentionInputs {
  T* context;         // (batch, steps, w)
  T* context_keys;    // (batch, steps, a)
  T* context_gates;   // (batch, steps, 2w)
  T* question;        // (batch, sources, w)
  T* question_keys;   // (batch, sources, a)
  T* question_gates;  // (batch, sources, 2w)
  T* key_weight;      // (a, hidden)
  T* theta;           // (a)
  T* input_weight;    // (g, 2w)
};
struct AttentionRnn {
  Rnn rnn;  // one-way
  Index sources, width, attention_width;
  const Length* question_lengths;
  AttentionInputs<const float> inputs;
};

// Dropout is its own gradient.
struct Dropout {
  Index batch, steps, width;
  float rate;
  bool shared_over_time;
  std::uint64_t seed;
};

struct ConvMaxPool {
  Index words, chars, symbols, window, filters;
  const std::int32_t* ids;  // (words, chars), each below `symbols`
  const float* table;       // (symbols, window, filters)
};

// The new arrays may be the old ones.
struct OptimizerStep {
  enum Optimizer { kAdam, kAdaDelta } optimizer;
  float beta1, beta2, epsilon, learning_rate, gradient_scale;
  Index size;
  const float *gradient, *weights, *first, *second;
  float *new_weights, *new_first, *new_second;
};

struct Orthogonalization {
  Index batch, rows, cols, steps;
  float a, b, c;
  const float* x;  // (batch, rows, cols)
};

// One build of the kernels.
struct Kernels {
  const char* name;
  void (*best_spans)(const BestSpans& problem);
  void (*masked_softmax)(const MaskedSoftmax& problem, const float* scores, float* weights);
  void (*masked_softmax_backward)(const MaskedSoftmax& problem, const float* weights,
                                  const float* d_weights, float* d_scores);
  void (*additive_scores)(const AdditiveScores& problem, float* scores);
  void (*additive_scores_backward)(const AdditiveScores& problem, const float* d_scores,
                                   const AdditiveGradients& d);
  void (*batch_dot)(const BatchDot& problem, float* product);
  void (*batch_dot_backward)(const BatchDot& problem, const float* d_product, float* d_a,
                             float* d_b);
  std::unique_ptr<Tape> (*project)(const Projection& problem, float* projected);
  void (*project_backward)(const Projection& problem, const Tape& tape, const float* d_projected,
                           float* d_weight);
  std::unique_ptr<Tape> (*linear)(const Linear& problem, float* y);
  void (*linear_backward)(const Linear& problem, const Tape& tape, const float* d_y,
                          const LinearGradients& d);
  void (*layer_norm)(const LayerNorm& problem, float* y);
  void (*layer_norm_backward)(const LayerNorm& problem, const float* d_y,
                              const LayerNormGradients& d);
  void (*multi_head_attention)(const MultiHeadAttention& problem, float* attended);
  void (*multi_head_attention_backward)(const MultiHeadAttention& problem, const float* d_attended,
                                        float* d_qkv);
  std::unique_ptr<Tape> (*rnn)(const Rnn& problem, const float* projected, float* states);
  void (*rnn_backward)(const Rnn& problem, Tape& tape, const float* d_states, float* d_projected,
                       const CellWeights<float>& d);
  std::unique_ptr<Tape> (*attention_rnn)(const AttentionRnn& problem, float* states,
                                         float* weights);
  void (*attention_rnn_backward)(const AttentionRnn& problem, Tape& tape, const float* weights,
                                 const float* d_states, const float* d_weights,
                                 const AttentionInputs<float>& d, const CellWeights<float>& d_cell);
  void (*sigmoid_gate)(Index size, const float* logits, const float* x, float* gated);
  void (*sigmoid_gate_backward)(Index size, const float* logits, const float* x,
                                const float* d_gated, float* d_logits, float* d_x);
  void (*dropout)(const Dropout& problem, const float* x, float* dropped);
  std::unique_ptr<Tape> (*conv_max_pool)(const ConvMaxPool& problem, float* pooled);
  void (*conv_max_pool_backward)(const ConvMaxPool& problem, const Tape& tape,
                                 const float* d_pooled, float* d_table);
  void (*optimizer_step)(const OptimizerStep& problem);
  float (*l2_norm)(Index size, const float* x);
  void (*orthogonalize)(const Orthogonalization& problem, float* orthogonal);
};

// The builds that this processor runs: the widest first, and last any that rounds its products.
std::vector<std::string> supported_builds();

// Tapes and packed weights depend on the vectors' width, so a process can select only one build.
void select_build(const std::string& name);
const Kernels& kernels();  // the selected build

}  // namespace gluonqa::cpu
