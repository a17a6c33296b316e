// The CPU kernels. This library is built once per instruction set, with the same entry points.
//
// Arrays are contiguous float32. Lengths must lie within their axis. Padding is never read, and
// every element of every output and gradient is written.
#pragma once

#include <memory>
#include <vector>

#include "core/problems.h"

#pragma GCC visibility push(default)
namespace gluonqa::cpu {

const char* instruction_set();
int threads();                // that the calling thread's kernels use
void work_alone(bool alone);  // for a thread that is one of several calling kernels

// What a forward pass keeps for its backward pass.
struct Tape {
  virtual ~Tape() = default;
};

// Weights in the order that products read them, kept from call to call. A problem that has these is
// for answering: its weights never change, and it has no backward pass.
class Packings;
std::shared_ptr<Packings> make_packings();

void best_spans(const BestSpans& problem);

void masked_softmax(const MaskedSoftmax& problem, const float* scores, float* weights);
void masked_softmax_backward(const MaskedSoftmax& problem, const float* weights,
                             const float* d_weights, float* d_scores);

void additive_scores(const AdditiveScores& problem, float* scores);
void additive_scores_backward(const AdditiveScores& problem, const float* d_scores,
                              const AdditiveGradients& d);

struct BatchDot {
  Index batch, rows, depth, cols;
  const float* a;  // (batch, rows, depth)
  const float* b;  // (batch, depth, cols), or (batch, cols, depth) if transposed
  bool transposed;
};
void batch_dot(const BatchDot& problem, float* product);
void batch_dot_backward(const BatchDot& problem, const float* d_product, float* d_a, float* d_b);

// A part of a projection's input, which meets `width` columns of the weight from `column` on.
struct Term {
  enum Kind {
    kPlain,      // x
    kFrozen,     // x, whose gradient is left unwritten
    kMixture,    // mixing · x, where x is (batch, sources, width) and mixing (batch, rows, sources)
    kModulated,  // x, and also x ∘ scale from `scaled_column` on, where scale is (batch, 1, width)
  } kind;
  Index width, column, scaled_column, sources;
  const float *x, *factor;  // the factor is the mixing or the scale
  float *d_x, *d_factor;
};
struct Projection {
  Index batch, rows, inputs, outputs;
  std::vector<Term> terms;
  const float* weight;    // (outputs, inputs)
  const Length* lengths;  // of the rows, or null where nothing is padded
  Packings* packings;     // or null
};
std::unique_ptr<Tape> project(const Projection& problem, float* projected);
void project_backward(const Projection& problem, const Tape& tape, const float* d_projected,
                      float* d_weight);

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
struct Recurrence {
  Cell cell;
  Index batch, steps, hidden, directions;
  const Length* lengths;
  CellWeights<const float> weights;
  Packings* packings;  // or null
};
std::unique_ptr<Tape> recurrence(const Recurrence& problem, const float* projected, float* states);
void recurrence_backward(const Recurrence& problem, Tape& tape, const float* d_states,
                         float* d_projected, const CellWeights<float>& d);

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
struct AttentionRecurrence {
  Recurrence rnn;  // one-way
  Index sources, width, attention_width;
  const Length* question_lengths;
  AttentionInputs<const float> inputs;
};
std::unique_ptr<Tape> attention_recurrence(const AttentionRecurrence& problem, float* states,
                                           float* weights);
void attention_recurrence_backward(const AttentionRecurrence& problem, Tape& tape,
                                   const float* weights, const float* d_states,
                                   const float* d_weights, const AttentionInputs<float>& d,
                                   const CellWeights<float>& d_cell);

void sigmoid_gate(Index size, const float* logits, const float* x, float* gated);
void sigmoid_gate_backward(Index size, const float* logits, const float* x, const float* d_gated,
                           float* d_logits, float* d_x);

// Dropout is its own gradient.
struct Dropout {
  Index batch, steps, width;
  float rate;
  bool shared_over_steps;
  std::uint64_t seed;
};
void dropout(const Dropout& problem, const float* x, float* dropped);

struct WindowMax {
  Index words, letters, symbols, window, filters;
  const std::int32_t* ids;  // (words, letters), each below `symbols`
  const float* table;       // (symbols, window, filters)
};
std::unique_ptr<Tape> window_max(const WindowMax& problem, float* pooled);
void window_max_backward(const WindowMax& problem, const Tape& tape, const float* d_pooled,
                         float* d_table);

// The new arrays may be the old ones.
struct Descent {
  enum Rule { kAdam, kAdaDelta } rule;
  float first_decay, second_decay, epsilon, rate, scale;
  Index size;
  const float *gradient, *weights, *first, *second;
  float *new_weights, *new_first, *new_second;
};
void descend(const Descent& problem);
float norm(Index size, const float* x);

struct Orthogonalization {
  Index batch, rows, cols, steps;
  float a, b, c;
  const float* x;  // (batch, rows, cols)
};
void orthogonalize(const Orthogonalization& problem, float* orthogonal);

}  // namespace gluonqa::cpu
#pragma GCC visibility pop
