// y = [part_1; ...; part_k] Wᵀ, without joining the parts.
//
// Two kinds of part cost less than their width. A mixture (α X) Wᵀ is α (X Wᵀ), and X has few rows.
// x Wᵀ + (x ∘ s) Vᵀ is x (W + V diag s)ᵀ, one product with a weight made for each example.
// In int8, two products cost less than that one.
#include "cpu/parallel.h"
#include "cpu/weight.h"

namespace gluonqa::cpu::GLUONQA_BUILD {
namespace {

constexpr Index kScaledOutputs = 4 * kPanelCols;  // at a time, to stay in the cache

struct ProjectionTape : Tape {
  std::vector<Matrix> mixed;  // X Wᵀ of each mixture, by term
};

// One term's arrays, as matrices.
class Part {
 public:
  Part(const Projection& p, const Term& term)
      : p_(p), term_(term), x_rows_(term.kind == Term::kMixture ? term.sources : p.rows) {}

  // Whether it is computed by `forward_scaled`, and not by `forward`.
  bool has_own_weights() const { return term_.kind == Term::kScaled && weight_.floats().data; }

  // Packs the weight, and projects a mixture's few rows into `mixed`.
  void prepare(PackedWeightCache& weight_cache, Matrix& mixed) {
    weight_ = Weight(columns(p_.weight), weight_cache);
    if (term_.kind == Term::kScaled) {
      scaled_weight_ = Weight(scaled_columns(p_.weight), weight_cache);
    } else if (term_.kind == Term::kMixture) {
      mixed = Matrix(p_.batch * term_.sources, p_.outputs);
      parallel_blocks(mixed, term_.width, [&](Index row, Index rows, Index col, Index cols) {
        forward_dense(row, col, mixed.row_range(row, rows).col_range(col, cols), kOverwrite);
      });
      mixed_ = mixed;
    }
  }

  // Computes this term's share of the block `y`, which begins at (row, col).
  void forward(Index row, Index col, Out y, Write write) const {
    if (term_.kind == Term::kMixture) return forward_mixture(row, col, y, write);
    forward_dense(row, col, y, write);
    if (term_.kind == Term::kScaled) add_scaled(row, col, y);
  }

  void forward_mixture(Index row, Index col, Out y, Write write) const {
    for (Index at = row, stop; at < row + y.rows; at = stop) {
      const Index b = at / p_.rows;
      stop = std::min((b + 1) * p_.rows, row + y.rows);
      gemm(mixing(term_.factor, b).row_range(at - b * p_.rows, stop - at),
           example(mixed_, b).col_range(col, y.cols), y.row_range(at - row, stop - at), write);
    }
  }

  void backward_dense(In d_y, float* d_weight) const {
    if (term_.kind != Term::kFrozen) {
      parallel_gemm(d_y, columns(p_.weight), whole(term_.d_x));
    }
    parallel_gemm(transpose(d_y), whole(term_.x), columns(d_weight));
  }

  void backward_mixture(const Matrix& mixed, In d_y, float* d_weight) const {
    const Matrix d_mixed(mixed.rows, mixed.cols);
    parallel_for(p_.batch, work(), [&](Index b) {
      gemm(example(d_y, b), transpose(example(mixed, b)), mixing(term_.d_factor, b));
      gemm(transpose(mixing(term_.factor, b)), example(d_y, b), example(d_mixed, b));
    });
    backward_dense(d_mixed, d_weight);
  }

  void forward_scaled(Out y, Write write) const {
    parallel_ranges(p_.outputs, kPanelCols, work(), [&](Index first, Index count) {
      Packed weight;
      for_output_blocks(first, count, [&](Index output, Index outputs) {
        const Panels w = weight_.from(output).floats(), v = scaled_weight_.from(output).floats();
        for (Index b = 0; b < p_.batch; ++b) {
          const float* scale = term_.factor + b * term_.width;
          weight.assign(term_.width, outputs, [&](Index row, Index col, auto) {
            return load(w.at(row, col)) + scale[row] * load(v.at(row, col));
          });
          gemm(example(whole(term_.x), b), weight, example(y, b).col_range(output, outputs), write);
        }
      });
    });
  }

  void backward_scaled(In d_y, float* d_weight) const {
    scaled_input_gradient(d_y);
    scaled_weight_gradients(d_y, d_weight);
  }

 private:
  void forward_dense(Index row, Index col, Out y, Write write) const {
    weight_.from(col).multiply(whole(term_.x).row_range(row, y.rows), y, write);
  }

  void add_scaled(Index row, Index col, Out y) const {
    const Matrix scaled(y.rows, term_.width);
    for (Index i = 0; i < y.rows; ++i) {
      const float *x = whole(term_.x)[row + i],
                  *scale = term_.factor + (row + i) / p_.rows * term_.width;
      for_vectors(term_.width, [&](Index at, auto lanes) {
        store(scaled[i] + at, lanes.load(x + at) * lanes.load(scale + at));
      });
    }
    scaled_weight_.from(col).multiply(scaled, y, kAdd);
  }

  void scaled_input_gradient(In d_y) const {
    parallel_ranges(p_.batch, 1, work(), [&](Index first, Index count) {
      Packed weight;
      for_output_blocks(0, p_.outputs, [&](Index output, Index outputs) {
        const In w = columns(p_.weight).row_range(output, outputs);
        const In v = scaled_columns(p_.weight).row_range(output, outputs);
        for (Index b = first; b < first + count; ++b) {
          const float* scale = term_.factor + b * term_.width;
          weight.assign(w.rows, w.cols, [&](Index row, Index col, auto lanes) {
            return lanes.load(w[row] + col) + lanes.load(scale + col) * lanes.load(v[row] + col);
          });
          gemm(example(d_y, b).col_range(output, outputs), weight, example(whole(term_.d_x), b),
               output ? kAdd : kOverwrite);
        }
      });
    });
  }

  // The gradient of each example's own weight gives those of W, of V and of its scale.
  void scaled_weight_gradients(In d_y, float* d_weight) const {
    constexpr Index kOutputs = kScaledOutputs / 2;
    const Index blocks = ceil_div(p_.outputs, kOutputs);
    const Matrix d_scales = Matrix::zeros(blocks, p_.batch * term_.width);
    std::vector<Packed> x(p_.batch);
    parallel_for(p_.batch, work(), [&](Index b) { x[b].assign(example(whole(term_.x), b)); });
    parallel_for(blocks, work(), [&](Index block) {
      const Index output = block * kOutputs, outputs = std::min(kOutputs, p_.outputs - output);
      const In v = scaled_columns(p_.weight).row_range(output, outputs);
      const Out d_w = columns(d_weight).row_range(output, outputs);
      const Out d_v = scaled_columns(d_weight).row_range(output, outputs);
      clear(d_w), clear(d_v);
      const Matrix d_own(outputs, term_.width);
      for (Index b = 0; b < p_.batch; ++b) {
        gemm(transpose(example(d_y, b).col_range(output, outputs)), x[b], d_own);
        const float* scale = term_.factor + b * term_.width;
        float* d_scale = d_scales[block] + b * term_.width;
        for (Index row = 0; row < outputs; ++row) {
          for_vectors(term_.width, [&](Index i, auto lanes) {
            const Vec d = lanes.load(d_own[row] + i);
            lanes.store(d_w[row] + i, lanes.load(d_w[row] + i) + d);
            lanes.store(d_v[row] + i, lanes.load(d_v[row] + i) + d * lanes.load(scale + i));
            lanes.store(d_scale + i, lanes.load(d_scale + i) + d * lanes.load(v[row] + i));
          });
        }
      }
    });
    sum_rows(d_scales, term_.d_factor);
  }

  template <class Body>
  static void for_output_blocks(Index first, Index count, Body body) {
    for (Index at = first; at < first + count; at += kScaledOutputs) {
      body(at, std::min(kScaledOutputs, first + count - at));
    }
  }

  Index work() const { return p_.batch * p_.rows * p_.outputs * 4; }

  template <class T>
  View<T> whole(T* x) const {
    return {x, p_.batch * x_rows_, term_.width};
  }
  template <class T>
  View<T> example(const View<T>& all, Index b) const {
    return all.row_range(all.rows / p_.batch * b, all.rows / p_.batch);
  }
  template <class T>
  View<T> mixing(T* factor, Index b) const {
    return item(factor, b, p_.rows, term_.sources);
  }
  template <class T>
  View<T> columns(T* weight) const {
    return {weight + term_.column, p_.outputs, term_.width, p_.inputs};
  }
  template <class T>
  View<T> scaled_columns(T* weight) const {
    return {weight + term_.scaled_column, p_.outputs, term_.width, p_.inputs};
  }

  const Projection& p_;
  const Term& term_;
  Index x_rows_;
  Weight weight_, scaled_weight_;
  In mixed_{nullptr, 0, 0};
};

bool all_zero(Index count, const float* x) {
  Ints others{};
  for_vectors(count, [&](Index i, auto lanes) { others |= lanes.load(x + i) != 0.0f; });
  return !across_lanes(others, [&](Ints a, Ints b) { return a | b; })[0];
}

// Products run over the padded rows too, as one flat matrix. Summed into a weight's gradient, those
// must be zero. They mostly are; otherwise this returns a copy, which `copies` keeps alive.
const float* zero_padded(const Projection& p, const float* array, Index width,
                         std::vector<runtime::Buffer>& copies) {
  bool zero = true;
  for (Index b = 0; p.lengths && zero && b < p.batch; ++b) {
    const In rows = item(array, b, p.rows, width);
    zero = all_zero((p.rows - p.lengths[b]) * width, rows[p.lengths[b]]);
  }
  if (zero) return array;
  float* zeroed = copies.emplace_back(p.batch * p.rows * width).data();
  parallel_for(p.batch, p.batch * p.rows * width, [&](Index b) {
    const Out rows = item(zeroed, b, p.rows, width);
    copy(p.lengths[b] * width, item(array, b, p.rows, width).data, rows.data);
    clear_padding(rows, p.lengths[b]);
  });
  return zeroed;
}

}  // namespace

std::unique_ptr<Tape> project(const Projection& p, float* projected) {
  auto tape = std::make_unique<ProjectionTape>();
  tape->mixed.resize(p.terms.size());
  PackedWeightCache own;
  std::vector<Part> scaled, others;
  for (std::size_t i = 0; i < p.terms.size(); ++i) {
    Part part(p, p.terms[i]);
    part.prepare(p.weight_cache ? *p.weight_cache : own, tape->mixed[i]);
    (part.has_own_weights() ? scaled : others).push_back(part);
  }

  const Out y{projected, p.batch * p.rows, p.outputs};
  for (const Part& part : scaled) {
    part.forward_scaled(y, &part == scaled.data() ? kOverwrite : kAdd);
  }
  // The other terms take turns at each block of y while it is in the cache.
  parallel_blocks(y, p.inputs, [&](Index first, Index count, Index col, Index cols) {
    for_blocks(count, kBlockRows, kTileRows, [&](Index row, Index rows) {
      const Out block = y.row_range(first + row, rows).col_range(col, cols);
      for (const Part& part : others) {
        const bool adding = &part != others.data() || !scaled.empty();
        part.forward(first + row, col, block, adding ? kAdd : kOverwrite);
      }
    });
  });
  for (Index b = 0; p.lengths && b < p.batch; ++b) {
    clear_padding(y.row_range(b * p.rows, p.rows), p.lengths[b]);
  }
  return tape;
}

void project_backward(const Projection& p, const Tape& tape, const float* d_projected,
                      float* d_weight) {
  std::vector<runtime::Buffer> copies;
  const In d_y{zero_padded(p, d_projected, p.outputs, copies), p.batch * p.rows, p.outputs};
  for (std::size_t i = 0; i < p.terms.size(); ++i) {
    Term term = p.terms[i];
    if (term.kind == Term::kMixture) {
      term.factor = zero_padded(p, term.factor, term.sources, copies);
    } else {
      term.x = zero_padded(p, term.x, term.width, copies);
    }
    const Part part(p, term);
    switch (term.kind) {
      case Term::kMixture:
        part.backward_mixture(static_cast<const ProjectionTape&>(tape).mixed[i], d_y, d_weight);
        break;
      case Term::kScaled:
        part.backward_scaled(d_y, d_weight);
        break;
      default:
        part.backward_dense(d_y, d_weight);
    }
  }
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
