// One step of one example through a GRU or an LSTM, in cuDNN's form and order of gates.
// The new state is written in whole vectors. Short loops let the processor overlap exponentials.
#pragma once

#include "cpu/simd.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

// The gates' sums lie one after another, `hidden` apart.
struct CellInputs {
  const float *from_input, *input_bias, *from_state, *state_bias;
};

// What a step keeps. Its fields lie whole_vectors(hidden) apart.
struct CellMemory {
  Index hidden;
  const float* previous;      // the state before the step
  const float* saved_before;  // by the step before
  float* saved;

  Vec get(int field, Index i) const { return load(saved + field * whole_vectors(hidden) + i); }
  Vec before(int field, Index i) const {
    return load(saved_before + field * whole_vectors(hidden) + i);
  }
  void set(int field, Index i, Vec v) const { store(saved + field * whole_vectors(hidden) + i, v); }
};

struct CellGradients {
  const float* output;
  float* state;  // from later steps; becomes the part that reaches the previous state directly
  float* cell;   // likewise, of the LSTM's cell
  float *from_input, *from_state;
};

struct Gru {
  enum { kReset, kUpdate, kCandidate, kStateSum, kSaved };

  static void forward(const CellInputs in, const CellMemory m, float* state) {
    const auto input = [&](Index at, auto lanes) {
      return lanes.load(in.from_input + at) + lanes.load(in.input_bias + at);
    };
    const auto recurrent = [&](Index at, auto lanes) {
      return lanes.load(in.from_state + at) + lanes.load(in.state_bias + at);
    };
    for (const int gate : {kReset, kUpdate}) {
      for_vectors(m.hidden, [&](Index i, auto lanes) {
        const Index at = gate * m.hidden + i;
        m.set(gate, i, sigmoid(input(at, lanes) + recurrent(at, lanes)));
      });
    }
    for_vectors(m.hidden, [&](Index i, auto lanes) {
      const Index at = kCandidate * m.hidden + i;
      const Vec state_sum = recurrent(at, lanes);
      const Vec candidate = tanh(input(at, lanes) + m.get(kReset, i) * state_sum);
      m.set(kCandidate, i, candidate), m.set(kStateSum, i, state_sum);
      store(state + i, candidate + m.get(kUpdate, i) * (load(m.previous + i) - candidate));
    });
  }

  static void backward(const CellMemory m, const CellGradients d) {
    for_vectors(m.hidden, [&](Index i, auto lanes) {
      const Vec reset = m.get(kReset, i), update = m.get(kUpdate, i);
      const Vec candidate = m.get(kCandidate, i);
      const Vec d_state = lanes.load(d.output + i) + load(d.state + i);
      const Vec d_candidate = d_state * (1 - update) * (1 - candidate * candidate);
      const auto write = [&](int gate, Vec from_input, Vec from_state) {
        lanes.store(d.from_input + gate * m.hidden + i, from_input);
        lanes.store(d.from_state + gate * m.hidden + i, from_state);
      };
      const Vec d_reset = d_candidate * m.get(kStateSum, i) * reset * (1 - reset);
      const Vec d_update = d_state * (load(m.previous + i) - candidate) * update * (1 - update);
      write(kReset, d_reset, d_reset);
      write(kUpdate, d_update, d_update);
      write(kCandidate, d_candidate, d_candidate * reset);
      store(d.state + i, d_state * update);
    });
  }
};

struct Lstm {
  enum { kInput, kForget, kCandidate, kOutput, kCell, kSaved };

  static void forward(const CellInputs in, const CellMemory m, float* state) {
    const auto activate = [&](int gate, auto function) {
      for_vectors(m.hidden, [&](Index i, auto lanes) {
        const Index at = gate * m.hidden + i;
        m.set(gate, i,
              function(lanes.load(in.from_input + at) + lanes.load(in.input_bias + at) +
                       lanes.load(in.from_state + at) + lanes.load(in.state_bias + at)));
      });
    };
    for (const int gate : {kInput, kForget, kOutput})
      activate(gate, [&](Vec v) { return sigmoid(v); });
    activate(kCandidate, [&](Vec v) { return tanh(v); });
    for (Index i = 0; i < m.hidden; i += kLanes) {
      const Vec cell =
          m.get(kForget, i) * m.before(kCell, i) + m.get(kInput, i) * m.get(kCandidate, i);
      m.set(kCell, i, cell);
      store(state + i, m.get(kOutput, i) * tanh(cell));
    }
  }

  static void backward(const CellMemory m, const CellGradients d) {
    for_vectors(m.hidden, [&](Index i, auto lanes) {
      const Vec input = m.get(kInput, i), forget = m.get(kForget, i);
      const Vec candidate = m.get(kCandidate, i), output = m.get(kOutput, i);
      const Vec squashed = tanh(m.get(kCell, i));
      const Vec d_state = lanes.load(d.output + i) + load(d.state + i);
      const Vec d_cell = load(d.cell + i) + d_state * output * (1 - squashed * squashed);
      const auto write = [&](int gate, Vec d_sum) {
        lanes.store(d.from_input + gate * m.hidden + i, d_sum);
        lanes.store(d.from_state + gate * m.hidden + i, d_sum);
      };
      write(kInput, d_cell * candidate * input * (1 - input));
      write(kForget, d_cell * m.before(kCell, i) * forget * (1 - forget));
      write(kCandidate, d_cell * input * (1 - candidate * candidate));
      write(kOutput, d_state * squashed * output * (1 - output));
      store(d.cell + i, d_cell * forget);
      store(d.state + i, Vec{});
    });
  }
};

}  // namespace gluonqa::cpu::GLUONQA_BUILD
