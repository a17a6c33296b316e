// Running independent tasks on several threads.
#pragma once

#include "cpu/kernels.h"
#include "cpu/matrix.h"
#include "runtime/threads.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

using runtime::threads;

// The calling thread's floating-point control register, and its bits that make denormals zero.
#if defined(__SSE__)
constexpr std::uint64_t kFlushBits = 0x8040;
inline std::uint64_t float_control() { return _mm_getcsr(); }
inline void set_float_control(std::uint64_t bits) { _mm_setcsr(bits); }
#elif defined(__aarch64__)
constexpr std::uint64_t kFlushBits = 1 << 24;
inline std::uint64_t float_control() {
  std::uint64_t bits;
  asm volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
inline void set_float_control(std::uint64_t bits) {
  asm volatile("msr fpcr, %0" : : "r"(bits) : "memory");
}
#else
constexpr std::uint64_t kFlushBits = 0;
inline std::uint64_t float_control() { return 0; }
inline void set_float_control(std::uint64_t) {}
#endif

// Treats denormals as zero while it lives: fading gradients would otherwise cost 100 times more.
class FlushDenormals {
 public:
  FlushDenormals() : before_(float_control()) { set_float_control(before_ | kFlushBits); }
  ~FlushDenormals() { set_float_control(before_); }

 private:
  std::uint64_t before_;
};

struct KeepDenormals {};

// Below this many simple operations, waking a thread costs more than it saves.
constexpr Index kMinParallelWork = 1 << 17;

// Calls task(i) for each i below `count`. `work` estimates the operations of all tasks together.
template <class FloatMode = FlushDenormals, class Task>
void parallel_for(Index count, Index work, Task task) {
  if (count == 1 || work < kMinParallelWork || threads() == 1) {
    [[maybe_unused]] FloatMode mode;
    for (Index i = 0; i < count; ++i) task(i);
    return;
  }
  runtime::run_tasks(count, [&](Index i) {
    [[maybe_unused]] FloatMode mode;
    task(i);
  });
}

// Calls task(first, count) on one range per thread. Ranges start at multiples of `grain`.
template <class FloatMode = FlushDenormals, class Task>
void parallel_ranges(Index size, Index grain, Index work, Task task) {
  if (size == 0) return;
  const Index ranges = work < kMinParallelWork ? 1 : threads();
  const Index each = ceil_div(ceil_div(size, grain), ranges) * grain;
  parallel_for<FloatMode>(ceil_div(size, each), work,
                          [&](Index i) { task(i * each, std::min(each, size - i * each)); });
}

// Calls add_row(row, partial) on each row, to add to `width` floats, and writes the sum of those.
// The order of the additions doesn't depend on the threads.
template <class AddRow>
void parallel_sum_rows(Index rows, Index width, float* sum, AddRow add_row) {
  constexpr Index kRowsPerTask = 64;
  const Matrix partials = Matrix::zeros(ceil_div(rows, kRowsPerTask), width);
  parallel_for(partials.rows, 2 * rows * width, [&](Index task) {
    const Index first = task * kRowsPerTask, stop = std::min(first + kRowsPerTask, rows);
    for (Index row = first; row < stop; ++row) add_row(row, partials[task]);
  });
  sum_rows(partials, sum);
}

// Calls body(offset, lanes) on each vector of an array.
template <class Body>
void parallel_elements(Index size, Body body) {
  parallel_ranges(size, kLanes, 2 * size, [&](Index first, Index count) {
    for_vectors(count, [&](Index i, auto lanes) { body(first + i, lanes); });
  });
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
