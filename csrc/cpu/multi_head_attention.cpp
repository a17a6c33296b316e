// softmax(Q Kᵀ / √d) V, for each head of each sequence (Vaswani et al., 2017).
//
// The sequences lie end to end, so there is no padding. A few queries' weights at a time stay in
// the first-level cache, and the backward pass computes them again.
#include "cpu/gemm.h"
#include "cpu/softmax.h"

namespace gluonqa::cpu::GLUONQA_BUILD {
namespace {

constexpr Index kQueriesAtATime = 24;

// One head of one sequence.
struct Head {
  enum Field { kQueries, kKeys, kValues };

  const MultiHeadAttention& p;
  Index first, length, number;

  Index width() const { return p.width / p.heads; }
  float scale() const { return 1 / std::sqrt(static_cast<float>(width())); }

  template <class T>
  View<T> field(T* qkv, Field which) const {
    return {qkv + (3 * first + which) * p.width + number * width(), length, width(), 3 * p.width};
  }
  template <class T>
  View<T> output(T* attended) const {
    return {attended + first * p.width + number * width(), length, width(), p.width};
  }

  // The weights of as many queries as `weights` has rows, from `row` on.
  void attend(Index row, Panels keys, Out scaled_queries, Out weights) const {
    const In queries = field(p.qkv, kQueries);
    const float factor = scale();
    for (Index i = 0; i < weights.rows; ++i) {
      for_vectors(width(), [&](Index at, auto lanes) {
        lanes.store(scaled_queries[i] + at, lanes.load(queries[row + i] + at) * factor);
      });
    }
    gemm(scaled_queries, keys, weights);
    softmax_rows<false>(weights.rows, length, weights.stride, weights.data, weights.data);
  }
};

template <class Task>
void for_heads(const MultiHeadAttention& p, Task task) {
  std::vector<Index> firsts{0};
  Index work = 0;
  for (Index b = 0; b < p.batch; ++b) {
    firsts.push_back(firsts.back() + p.lengths[b]);
    work += p.width * p.lengths[b] * p.lengths[b];
  }
  // The processor fetches the next head's columns along with a head's, so a task takes several.
  const Index each = p.batch >= 4 * threads() ? p.heads : ceil_div(p.heads, threads());
  const Index ranges = ceil_div(p.heads, each);
  parallel_for(p.batch * ranges, work, [&](Index i) {
    const Index b = i / ranges, first = i % ranges * each;
    for (Index head = first; p.lengths[b] && head < std::min(first + each, p.heads); ++head) {
      task(Head{p, firsts[b], p.lengths[b], head});
    }
  });
}

}  // namespace

void multi_head_attention(const MultiHeadAttention& p, float* attended) {
  for_heads(p, [&](const Head& head) {
    const Packed keys(transpose(head.field(p.qkv, Head::kKeys)));
    const Packed values(head.field(p.qkv, Head::kValues));
    const Matrix queries(kQueriesAtATime, head.width()), weights(kQueriesAtATime, head.length);
    for_blocks(head.length, kQueriesAtATime, kTileRows, [&](Index row, Index rows) {
      head.attend(row, keys, queries.row_range(0, rows), weights.row_range(0, rows));
      gemm(weights.row_range(0, rows), values, head.output(attended).row_range(row, rows));
    });
  });
}

void multi_head_attention_backward(const MultiHeadAttention& p, const float* d_attended,
                                   float* d_qkv) {
  for_heads(p, [&](const Head& head) {
    const In keys = head.field(p.qkv, Head::kKeys), d_out = head.output(d_attended);
    const Matrix queries(head.length, head.width());
    const Matrix weights(head.length, head.length), d_scores(head.length, head.length);
    head.attend(0, Packed(transpose(keys)), queries, weights);
    gemm(transpose(weights), d_out, head.field(d_qkv, Head::kValues));
    gemm(d_out, transpose(head.field(p.qkv, Head::kValues)), d_scores);
    for (Index row = 0; row < head.length; ++row) {
      softmax_row_backward<false>(head.length, weights[row], d_scores[row], d_scores[row]);
    }
    gemm(transpose(d_scores), queries, head.field(d_qkv, Head::kKeys));
    Packed scaled_keys;
    scaled_keys.assign(keys.rows, keys.cols,
                       [&, factor = head.scale()](Index row, Index col, auto lanes) {
                         return lanes.load(keys[row] + col) * factor;
                       });
    gemm(d_scores, scaled_keys, head.field(d_qkv, Head::kQueries));
  });
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
