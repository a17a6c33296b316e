// One direction of a recurrence over some of a batch's examples: one thread's work, with no
// barrier.
//
// The examples are ranked longest first, so those still running at a step are the first rows of its
// product, and padding costs nothing. What the steps keep is stacked in the order of the steps.
// Without a backward pass to come, only the last two steps are kept.
#pragma once

#include "cpu/cells.h"
#include "cpu/kernels.h"
#include "cpu/weight.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

// Splits the examples round-robin, longest first, into one shard per thread and direction.
std::vector<std::vector<Index>> partition_batch(const Rnn& problem);

class Sweep {
 public:
  Sweep(const Rnn& problem, Index direction, std::vector<Index> examples);

  Index steps() const { return first_row_.size() - 1; }
  Index running(Index step) const { return first_row_[step + 1] - first_row_[step]; }
  Index rows() const { return taped_ ? first_row_.back() : 2 * examples_.size(); }
  const std::vector<Index>& examples() const { return examples_; }

  // The row of a (batch x steps, ...) array that the example of this rank reads at this step.
  Index token(Index step, Index rank) const {
    return examples_[rank] * padded_steps_ + (direction_ ? lengths_[rank] - 1 - step : step);
  }

  // A step's rows in a matrix that has one for every step of every example.
  Out at_step(const Matrix& stacked, Index step) const {
    return stacked.row_range(row_of(step), running(step));
  }

  const Matrix& previous_states() const { return previous_; }
  const Matrix& state_gradients() const { return d_state_; }

  void begin_forward(const Rnn& problem);

  // `from_input(rank)` is the input's share of that example's gate sums.
  template <class FromInput>
  void forward(Index step, Out states, FromInput from_input) {
    for (Index rank = 0; rank < running(step); ++rank) {
      prefetcher_.add(from_input(rank), gate_sums_);
      if (taped_) prefetcher_.add(memory(step, rank).saved, saved_.cols);
      prefetcher_.add(states[token(step, rank)] + direction_ * hidden_, hidden_);
    }
    weight_.multiply(at_step(previous_, step), from_state_.row_range(0, running(step)), kOverwrite,
                     prefetcher_);
    const Index continuing = step + 1 < steps() ? running(step + 1) : 0;
    for (Index rank = 0; rank < running(step); ++rank) {
      float* state = rank < continuing ? previous_[row_of(step + 1) + rank] : last_state_.data;
      const CellInputs in{from_input(rank), input_bias_, from_state_[rank], state_bias_};
      (cell_ == Cell::kGru ? Gru::forward : Lstm::forward)(in, memory(step, rank), state);
      copy(hidden_, state, states[token(step, rank)] + direction_ * hidden_);
    }
  }

  void begin_backward(const Rnn& problem);

  // Steps go last to first. `d_from_input(step, rank)` is where the gradient of that share goes.
  template <class DFromInput>
  void backward(Index step, In d_states, DFromInput d_from_input) {
    const Out d_from_state = at_step(d_from_state_, step);
    for (Index rank = 0; rank < running(step); ++rank) {
      const CellGradients d{d_states[token(step, rank)] + direction_ * hidden_, d_state_[rank],
                            d_cell_[rank], d_from_input(step, rank), d_from_state[rank]};
      (cell_ == Cell::kGru ? Gru::backward : Lstm::backward)(memory(step, rank), d);
      add(gate_sums_, d.from_input, d_biases_[0]);
      add(gate_sums_, d.from_state, d_biases_[1]);
    }
    for (Index rank = 0; step && rank < running(step - 1); ++rank) {
      prefetcher_.add(memory(step - 1, rank).saved, saved_.cols);
      prefetcher_.add(d_states[token(step - 1, rank)] + direction_ * hidden_, hidden_);
      prefetcher_.add(d_from_input(step - 1, rank), gate_sums_);
      prefetcher_.add(at_step(d_from_state_, step - 1)[rank], gate_sums_);
    }
    weight_.multiply(d_from_state, d_state_.row_range(0, running(step)), kAdd, prefetcher_);
  }

  // Adds this sweep's share of the weights' gradients, using all threads.
  void end_backward(const CellWeights<float>& d);

 private:
  Index row_of(Index step) const { return taped_ ? first_row_[step] : step % 2 * examples_.size(); }

  CellMemory memory(Index step, Index rank) const {
    const float* before = step ? saved_[row_of(step - 1) + rank] : nothing_saved_.data;
    return {hidden_, previous_[row_of(step) + rank], before, saved_[row_of(step) + rank]};
  }

  In state_weight(const Rnn& problem) const {
    return item(problem.weights.state_weight, direction_, gate_sums_, hidden_);
  }

  Cell cell_;
  bool taped_;
  Index hidden_, gate_sums_, direction_, padded_steps_;
  std::vector<Index> examples_, lengths_, first_row_;
  const float *input_bias_ = nullptr, *state_bias_ = nullptr;
  Weight weight_;
  Packed own_weight_;
  Prefetcher prefetcher_;
  Matrix previous_, last_state_, saved_, nothing_saved_, from_state_;
  Matrix d_state_, d_cell_, d_from_state_, d_biases_;
};

// Zeroes the padding of a (batch x steps, ...) array.
void clear_padded_steps(const Rnn& problem, Out tokens);

void clear(const Rnn& problem, const CellWeights<float>& d);

}  // namespace gluonqa::cpu::GLUONQA_BUILD
