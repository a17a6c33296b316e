// The parts of a Sweep that run once, before and after its steps.
#include "cpu/sweep.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

std::vector<std::vector<Index>> partition_batch(const Rnn& p) {
  std::vector<Index> ranked(p.batch);
  std::iota(ranked.begin(), ranked.end(), 0);
  std::stable_sort(ranked.begin(), ranked.end(),
                   [&](Index a, Index b) { return p.lengths[a] > p.lengths[b]; });
  const Index count = std::min(std::max<Index>(threads() / p.directions, 1), p.batch);
  std::vector<std::vector<Index>> shards(count);
  for (Index rank = 0; rank < p.batch; ++rank) shards[rank % count].push_back(ranked[rank]);
  return shards;
}

Sweep::Sweep(const Rnn& p, Index direction, std::vector<Index> examples)
    : cell_(p.cell),
      taped_(!p.weight_cache),
      hidden_(p.hidden),
      gate_sums_(gate_count(p.cell) * p.hidden),
      direction_(direction),
      padded_steps_(p.steps),
      examples_(std::move(examples)),
      first_row_{0} {
  for (Index b : examples_) lengths_.push_back(p.lengths[b]);
  for (Index step = 0, count = lengths_.size(); step < lengths_.front(); ++step) {
    while (lengths_[count - 1] <= step) --count;
    first_row_.push_back(first_row_.back() + count);
  }
}

void Sweep::begin_forward(const Rnn& p) {
  input_bias_ = p.weights.input_bias + direction_ * gate_sums_;
  state_bias_ = p.weights.state_bias + direction_ * gate_sums_;
  weight_ = p.weight_cache ? Weight(state_weight(p), *p.weight_cache)
                           : Weight(panels_of(transpose(state_weight(p)), nullptr, own_weight_));
  const Index fields = cell_ == Cell::kGru ? Index{Gru::kSaved} : Index{Lstm::kSaved};
  saved_ = Matrix(rows(), fields * whole_vectors(hidden_));
  nothing_saved_ = Matrix::zeros(1, saved_.cols);
  from_state_ = Matrix(examples_.size(), gate_sums_);
  previous_ = Matrix(rows(), hidden_);
  last_state_ = Matrix(1, hidden_);
  if (steps()) fill(running(0) * previous_.stride, 0, previous_.data);
}

void Sweep::begin_backward(const Rnn& p) {
  weight_ = panels_of(state_weight(p), nullptr, own_weight_);
  d_state_ = Matrix::zeros(examples_.size(), hidden_);
  d_cell_ = Matrix::zeros(examples_.size(), hidden_);
  d_biases_ = Matrix::zeros(2, gate_sums_);
  d_from_state_ = Matrix(rows(), gate_sums_);
}

void Sweep::end_backward(const CellWeights<float>& d) {
  add(gate_sums_, d_biases_[0], d.input_bias + direction_ * gate_sums_);
  add(gate_sums_, d_biases_[1], d.state_bias + direction_ * gate_sums_);
  parallel_gemm(transpose(d_from_state_), previous_,
                item(d.state_weight, direction_, gate_sums_, hidden_), kAdd);
  d_from_state_ = Matrix();
}

void clear_padded_steps(const Rnn& p, Out tokens) {
  for (Index b = 0; b < p.batch; ++b) {
    clear_padding(tokens.row_range(b * p.steps, p.steps), p.lengths[b]);
  }
}

void clear(const Rnn& p, const CellWeights<float>& d) {
  const Index sums = p.directions * gate_count(p.cell) * p.hidden;
  fill(sums, 0, d.input_bias);
  fill(sums, 0, d.state_bias);
  fill(sums * p.hidden, 0, d.state_weight);
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
