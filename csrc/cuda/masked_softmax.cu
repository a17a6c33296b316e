// weights_j = e^(s_j) / Σ_k e^(s_k) over k < length, or its logarithm.
//
// A team of 8 to 1024 threads holds a row in registers, so that memory is read once and written
// once. Only what a row has beyond 16,384 positions is read again.
#include "cuda/launch.cuh"
#include "cuda/warp.cuh"

namespace gluonqa::cuda {
namespace {

constexpr int kLeastTeam = 8;  // a team's access still fills a 32-byte sector
constexpr int kMostTeam = 1024;
constexpr int kLeastHeld = 4, kMostHeld = 16;
constexpr int kLeastBlocks = 1;  // on a multiprocessor: to fit more, the compiler would spill

// One thread's share of a row: every kTeam-th position, of which it holds the first kCount.
template <int kTeam, int kCount>
class Share {
 public:
  static constexpr int kHeld = kCount, kThreads = kTeam > kWarp ? kTeam : 4 * kWarp;

  __device__ explicit Share(const MaskedSoftmax& p) : member_(threadIdx.x % kTeam) {
    const Index row = Index{blockIdx.x} * (kThreads / kTeam) + threadIdx.x / kTeam;
    if (row >= p.batch * p.rows) return;  // an empty row, whose threads still join the exchanges
    offset = row * p.width;
    width = static_cast<int>(p.width);
    length = clamped(p.lengths[row / p.rows], p.width);
  }

  // Calls body(register, position), for positions beyond the row too.
  template <class Body>
  __device__ void for_held(Body body) const {
#pragma unroll
    for (int i = 0; i < kHeld; ++i) body(i, member_ + i * kTeam);
  }

  template <class Body>
  __device__ void for_rest(int stop, Body body) const {
#pragma unroll 1
    for (int j = member_ + kHeld * kTeam; j < stop; j += kTeam) body(j);
  }

  // A team of several warps is a whole block. A kernel may call this once for each Combine.
  template <class Combine>
  __device__ float across_team(float x, Combine combine) const {
    x = across_lanes(x, combine, kTeam);
    if constexpr (kTeam > kWarp) {
      constexpr int kWarps = kTeam / kWarp;
      __shared__ float of_warp[kWarps];
      if (lane() == 0) of_warp[warp()] = x;
      __syncthreads();
      x = across_lanes(of_warp[lane() % kWarps], combine, kWarps);
    }
    return x;
  }

  Index offset = 0;
  int width = 0, length = 0;

 private:
  int member_;
};

template <class Row>
__global__ void __launch_bounds__(Row::kThreads, kLeastBlocks)
    forward(MaskedSoftmax p, const float* __restrict__ scores, float* __restrict__ weights) {
  const Row row(p);
  scores += row.offset, weights += row.offset;

  float held[Row::kHeld], peak = kLeastPeak;
  row.for_held([&](int i, int j) { held[i] = j < row.length ? scores[j] : -kInfinity; });
  row.for_held([&](int i, int) { peak = fmaxf(peak, held[i]); });
  row.for_rest(row.length, [&](int j) { peak = fmaxf(peak, scores[j]); });
  peak = row.across_team(peak, Max{});

  float total = 0;
  const auto count = [&](float score) {
    const float shifted = score - peak, e = __expf(shifted);
    total += e;
    return p.log ? shifted : e;
  };
  row.for_held([&](int i, int) { held[i] = count(held[i]); });
  row.for_rest(row.length, [&](int j) { count(scores[j]); });
  total = row.across_team(total, Sum{}) + kLeastTotal;

  const float scale = p.log ? 1 : 1 / total, shift = p.log ? -logf(total) : 0;
  const float padding = p.log ? -kInfinity : 0;
  row.for_held([&](int i, int j) {
    if (j < row.width) weights[j] = j < row.length ? held[i] * scale + shift : padding;
  });
  row.for_rest(row.width, [&](int j) {
    weights[j] = j < row.length ? count(scores[j]) * scale + shift : padding;
  });
}

template <class Row>
__global__ void __launch_bounds__(Row::kThreads, kLeastBlocks)
    backward(MaskedSoftmax p, const float* __restrict__ weights,
             const float* __restrict__ d_weights, float* __restrict__ d_scores) {
  const Row row(p);
  weights += row.offset, d_weights += row.offset, d_scores += row.offset;

  float held[Row::kHeld], d_held[Row::kHeld], total = 0;
  row.for_held([&](int i, int j) {
    held[i] = j < row.length ? weights[j] : 0;
    d_held[i] = j < row.length ? d_weights[j] : 0;
  });
  const auto count = [&](float weight, float d) { total += p.log ? d : d * weight; };
  row.for_held([&](int i, int) { count(held[i], d_held[i]); });
  row.for_rest(row.length, [&](int j) { count(weights[j], d_weights[j]); });
  total = row.across_team(total, Sum{});

  const auto gradient = [&](float weight, float d) {
    return p.log ? d - __expf(weight) * total : weight * (d - total);
  };
  row.for_held([&](int i, int j) {
    if (j < row.width) d_scores[j] = j < row.length ? gradient(held[i], d_held[i]) : 0;
  });
  row.for_rest(row.width, [&](int j) {
    d_scores[j] = j < row.length ? gradient(weights[j], d_weights[j]) : 0;
  });
}

// Both passes for one size of row.
struct Plan {
  void (*forward)(MaskedSoftmax, const float*, float*);
  void (*backward)(MaskedSoftmax, const float*, const float*, float*);
  Grid grid;
};

// The least share that holds a row. A team grows to a warp, then its threads hold more, and only
// then does it pay for the barriers of several warps.
template <int kTeam = kLeastTeam, int kHeld = kLeastHeld>
Plan plan_for(const MaskedSoftmax& p) {
  if constexpr (kTeam == kWarp && kHeld < kMostHeld) {
    if (p.width > kTeam * kHeld) return plan_for<kTeam, 2 * kHeld>(p);
  } else if constexpr (kTeam < kMostTeam) {
    if (p.width > kTeam * kHeld) return plan_for<2 * kTeam, kHeld>(p);
  }
  using Row = Share<kTeam, kHeld>;
  const Index blocks = ceil_div(p.batch * p.rows * kTeam, Row::kThreads);
  return {forward<Row>, backward<Row>, {blocks, Row::kThreads}};
}

}  // namespace

void masked_softmax(const MaskedSoftmax& p, const float* scores, float* weights,
                    const Stream& stream) {
  const Plan plan = plan_for(p);
  launch(plan.forward, plan.grid, stream, p, scores, weights);
}

void masked_softmax_backward(const MaskedSoftmax& p, const float* weights, const float* d_weights,
                             float* d_scores, const Stream& stream) {
  const Plan plan = plan_for(p);
  launch(plan.backward, plan.grid, stream, p, weights, d_weights, d_scores);
}

}  // namespace gluonqa::cuda
