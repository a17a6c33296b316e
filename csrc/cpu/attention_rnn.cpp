// A recurrence whose input is a gated attention over the question, keyed on its own state:
//
//   α_t = softmax_j θ · tanh(question_keys_j + context_keys_t + W_k v_{t-1})
//   x_t = σ(context_gates_t + α_t question_gates) ∘ [context_t; α_t question]
//   v_t = cell(W_x x_t, v_{t-1})
//
// The gate's product is done before the loop, on the question's few rows, and only mixed inside it.
// Each thread takes its own examples from the first step to the last.
#include "cpu/additive.h"
#include "cpu/parallel.h"
#include "cpu/softmax.h"
#include "cpu/sweep.h"

namespace gluonqa::cpu::GLUONQA_BUILD {
namespace {

// Σ_j weights_j rows_j, in the vector at i.
template <class Lanes>
Vec mix(const float* weights, In rows, Index i, Lanes lanes) {
  Vec sum{};
  for (Index j = 0; j < rows.rows; ++j) sum += weights[j] * lanes.load(rows[j] + i);
  return sum;
}

class AttentionSweep {
 public:
  AttentionSweep(const AttentionRnn& p, std::vector<Index> examples)
      : sweep_(p.rnn, 0, std::move(examples)) {}

  void forward(const AttentionRnn& p, Out states, float* weights) {
    sweep_.begin_forward(p.rnn);
    keys_ = Matrix(sweep_.rows(), p.attention_width);
    gates_ = Matrix(sweep_.rows(), 2 * p.width);
    gated_ = Matrix(sweep_.rows(), 2 * p.width);
    attended_ = Matrix(1, p.width);
    PackedWeightCache own;
    PackedWeightCache& weight_cache = p.rnn.weight_cache ? *p.rnn.weight_cache : own;
    const Weight key_weight(key_weight_of(p, p.inputs), weight_cache);
    const Weight input_weight(input_weight_of(p, p.inputs), weight_cache);
    const Matrix from_input(sweep_.examples().size(), input_weight_of(p, p.inputs).rows);
    std::vector<AdditiveScorer> scorers = make_scorers(p);

    for (Index step = 0; step < sweep_.steps(); ++step) {
      const Out keys = sweep_.at_step(keys_, step);
      key_weight.multiply(sweep_.at_step(sweep_.previous_states(), step), keys);
      for (Index rank = 0; rank < keys.rows; ++rank) {
        const Index token = sweep_.token(step, rank);
        float* alpha = weights + token * p.sources;
        add(keys.cols, p.inputs.context_keys + token * keys.cols, keys[rank]);
        scorers[rank].score(keys[rank], alpha);
        softmax_row<false>(p.question_lengths[sweep_.examples()[rank]], p.sources, alpha, alpha);
      }
      for (Index rank = 0; rank < keys.rows; ++rank) gate(p, step, rank, weights);
      input_weight.multiply(sweep_.at_step(gated_, step), from_input.row_range(0, keys.rows));
      sweep_.forward(step, states, [&](Index rank) { return from_input[rank]; });
    }
  }

  void backward(const AttentionRnn& p, const float* weights, In d_states, const float* d_weights,
                const AttentionInputs<float>& d, Out d_thetas) {
    const Index count = sweep_.examples().size();
    sweep_.begin_backward(p.rnn);
    d_keys_ = Matrix(sweep_.rows(), p.attention_width);
    d_from_input_ = Matrix(sweep_.rows(), input_weight_of(p, p.inputs).rows);
    const Packed key_weight(key_weight_of(p, p.inputs)), input_weight(input_weight_of(p, p.inputs));
    const Matrix d_gated(count, 2 * p.width), d_attended(count * p.rnn.steps, p.width);
    const Matrix d_alphas(count, p.sources);
    std::vector<AdditiveScorer> scorers = make_scorers(p);

    for (Index step = sweep_.steps() - 1; step >= 0; --step) {
      const Out d_from_input = sweep_.at_step(d_from_input_, step);
      const Out d_keys = sweep_.at_step(d_keys_, step);
      sweep_.backward(step, d_states, [&](Index at, Index rank) {
        return sweep_.at_step(d_from_input_, at)[rank];
      });
      gemm(d_from_input, input_weight, d_gated.row_range(0, d_keys.rows));
      for (Index rank = 0; rank < d_keys.rows; ++rank) {
        const Index token = sweep_.token(step, rank), b = sweep_.examples()[rank];
        float *d_mixture = d_attended[rank * p.rnn.steps + step], *d_alpha = d_alphas[rank];
        gate_backward(p, step, rank, d_gated[rank], d, d_mixture);
        const In question = words(p, p.inputs.question, b, p.width);
        const In gates = words(p, p.inputs.question_gates, b, 2 * p.width);
        for (Index j = 0; j < question.rows; ++j) {
          d_alpha[j] = d_weights[token * p.sources + j] + dot(p.width, d_mixture, question[j]) +
                       dot(gates.cols, d.context_gates + token * gates.cols, gates[j]);
        }
        softmax_row_backward<false>(question.rows, weights + token * p.sources, d_alpha, d_alpha);
        scorers[rank].backward(sweep_.at_step(keys_, step)[rank], d_alpha, d_keys[rank]);
        copy(d_keys.cols, d_keys[rank], d.context_keys + token * d_keys.cols);
      }
      gemm(d_keys, key_weight, sweep_.state_gradients().row_range(0, d_keys.rows), kAdd);
    }

    for (Index rank = 0; rank < count; ++rank) {
      const Index b = sweep_.examples()[rank], steps = p.rnn.steps, length = p.rnn.lengths[b];
      const Operand alphas = transpose(item(weights, b, steps, p.sources).row_range(0, length));
      gemm(alphas, d_attended.row_range(rank * steps, length),
           item(d.question, b, p.sources, p.width));
      gemm(alphas, item(d.context_gates, b, steps, 2 * p.width).row_range(0, length),
           item(d.question_gates, b, p.sources, 2 * p.width));
      scorers[rank].write_gradients(item(d.question_keys, b, p.sources, p.attention_width),
                                    d_thetas[b]);
    }
  }

  // Adds this sweep's share of the weights' gradients, using all threads.
  void end_backward(const AttentionRnn& p, const AttentionInputs<float>& d,
                    const CellWeights<float>& d_cell, Write write) {
    sweep_.end_backward(d_cell);
    parallel_gemm(transpose(d_keys_), sweep_.previous_states(), key_weight_of(p, d), write);
    parallel_gemm(transpose(d_from_input_), gated_, input_weight_of(p, d), write);
  }

 private:
  void gate(const AttentionRnn& p, Index step, Index rank, const float* weights) {
    const Index token = sweep_.token(step, rank), b = sweep_.examples()[rank];
    const float* alpha = weights + token * p.sources;
    const In question = words(p, p.inputs.question, b, p.width);
    float* attended = attended_.data;
    for_vectors(p.width,
                [&](Index i, auto lanes) { store(attended + i, mix(alpha, question, i, lanes)); });

    const In question_gates = words(p, p.inputs.question_gates, b, 2 * p.width);
    const float* logits = p.inputs.context_gates + token * 2 * p.width;
    float *gates = sweep_.at_step(gates_, step)[rank], *gated = sweep_.at_step(gated_, step)[rank];
    const auto half = [&](Index offset, const float* x) {
      for_vectors(p.width, [&](Index i, auto lanes) {
        const Index at = offset + i;
        const Vec g = sigmoid(lanes.load(logits + at) + mix(alpha, question_gates, at, lanes));
        lanes.store(gates + at, g);
        lanes.store(gated + at, g * lanes.load(x + i));
      });
    };
    half(0, p.inputs.context + token * p.width);
    half(p.width, attended);
  }

  void gate_backward(const AttentionRnn& p, Index step, Index rank, const float* d_gated,
                     const AttentionInputs<float>& d, float* d_attended) const {
    const Index token = sweep_.token(step, rank);
    const float* gates = sweep_.at_step(gates_, step)[rank];
    const float* gated = sweep_.at_step(gated_, step)[rank];
    float* d_logits = d.context_gates + token * 2 * p.width;
    const auto half = [&](Index offset, float* d_x) {
      for_vectors(p.width, [&](Index i, auto lanes) {
        const Index at = offset + i;
        const Vec g = lanes.load(gates + at), d_out = lanes.load(d_gated + at);
        lanes.store(d_x + i, d_out * g);
        lanes.store(d_logits + at, d_out * lanes.load(gated + at) * (1 - g));
      });
    };
    half(0, d.context + token * p.width);
    half(p.width, d_attended);
  }

  std::vector<AdditiveScorer> make_scorers(const AttentionRnn& p) const {
    std::vector<AdditiveScorer> scorers;
    for (Index b : sweep_.examples()) {
      scorers.emplace_back(words(p, p.inputs.question_keys, b, p.attention_width), p.inputs.theta);
    }
    return scorers;
  }

  // The rows of example b's question that aren't padding.
  static In words(const AttentionRnn& p, const float* array, Index b, Index width) {
    return item(array, b, p.sources, width).row_range(0, p.question_lengths[b]);
  }
  template <class T>
  static View<T> key_weight_of(const AttentionRnn& p, const AttentionInputs<T>& inputs) {
    return {inputs.key_weight, p.attention_width, p.rnn.hidden};
  }
  template <class T>
  static View<T> input_weight_of(const AttentionRnn& p, const AttentionInputs<T>& inputs) {
    return {inputs.input_weight, gate_count(p.rnn.cell) * p.rnn.hidden, 2 * p.width};
  }

  Sweep sweep_;
  Matrix keys_, attended_, gates_, gated_, d_keys_, d_from_input_;
};

struct AttentionTape : Tape {
  std::vector<AttentionSweep> sweeps;
};

Index work(const AttentionRnn& p) { return p.rnn.batch * p.rnn.steps * p.width * p.width; }

template <class T>
View<T> by_token(const AttentionRnn& p, T* array, Index width) {
  return {array, p.rnn.batch * p.rnn.steps, width};
}

}  // namespace

std::unique_ptr<Tape> attention_rnn(const AttentionRnn& p, float* states, float* weights) {
  auto tape = std::make_unique<AttentionTape>();
  for (auto& examples : partition_batch(p.rnn)) tape->sweeps.emplace_back(p, std::move(examples));
  const Out out = by_token(p, states, p.rnn.hidden);
  clear_padded_steps(p.rnn, out);
  clear_padded_steps(p.rnn, by_token(p, weights, p.sources));
  parallel_for(tape->sweeps.size(), work(p),
               [&](Index i) { tape->sweeps[i].forward(p, out, weights); });
  return tape;
}

void attention_rnn_backward(const AttentionRnn& p, Tape& tape, const float* weights,
                            const float* d_states, const float* d_weights,
                            const AttentionInputs<float>& d, const CellWeights<float>& d_cell) {
  std::vector<AttentionSweep>& sweeps = static_cast<AttentionTape&>(tape).sweeps;
  clear_padded_steps(p.rnn, by_token(p, d.context, p.width));
  clear_padded_steps(p.rnn, by_token(p, d.context_keys, p.attention_width));
  clear_padded_steps(p.rnn, by_token(p, d.context_gates, 2 * p.width));
  const Matrix d_thetas(p.rnn.batch, p.attention_width);
  parallel_for(sweeps.size(), work(p), [&](Index i) {
    sweeps[i].backward(p, weights, by_token(p, d_states, p.rnn.hidden), d_weights, d, d_thetas);
  });
  sum_rows(d_thetas, d.theta);
  clear(p.rnn, d_cell);
  for (std::size_t i = 0; i < sweeps.size(); ++i) {
    sweeps[i].end_backward(p, d, d_cell, i ? kAdd : kOverwrite);
  }
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
