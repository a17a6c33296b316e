// Running independent tasks on OpenMP's threads, which MXNet shares.
#pragma once

#include <algorithm>
#include <exception>

#include "cpu/kernels.h"
#include "cpu/simd.h"

namespace gluonqa::cpu {

// Treats denormals as zero while it lives: fading gradients would otherwise cost 100 times more.
class FlushDenormals {
#ifdef __SSE__
 public:
  FlushDenormals() { _mm_setcsr(before_ | 0x8040); }
  ~FlushDenormals() { _mm_setcsr(before_); }

 private:
  unsigned before_ = _mm_getcsr();
#endif
};

struct KeepDenormals {};

// Below this many simple operations, waking a thread costs more than it saves.
constexpr Index kWorthSharing = 1 << 17;

// Calls task(i) for each i below `count`. `work` estimates the operations of all tasks together.
template <class FloatMode = FlushDenormals, class Task>
void parallel_for(Index count, Index work, Task task) {
  if (count == 1 || work < kWorthSharing || threads() == 1) {
    [[maybe_unused]] FloatMode mode;
    for (Index i = 0; i < count; ++i) task(i);
    return;
  }
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) num_threads(threads())
  for (Index i = 0; i < count; ++i) {
    [[maybe_unused]] FloatMode mode;
    try {
      task(i);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

// Calls task(first, count) on one range per thread. Ranges start at multiples of `grain`.
template <class FloatMode = FlushDenormals, class Task>
void parallel_ranges(Index size, Index grain, Index work, Task task) {
  if (size == 0) return;
  const Index ranges = work < kWorthSharing ? 1 : threads();
  const Index each = ceil_div(ceil_div(size, grain), ranges) * grain;
  parallel_for<FloatMode>(ceil_div(size, each), work,
                          [&](Index i) { task(i * each, std::min(each, size - i * each)); });
}

// Calls body(offset, lanes) on each vector of an array.
template <class Body>
void parallel_elements(Index size, Body body) {
  parallel_ranges(size, kLanes, 2 * size, [&](Index first, Index count) {
    for_vectors(count, [&](Index i, auto lanes) { body(first + i, lanes); });
  });
}

}  // namespace gluonqa::cpu
