// Prefetches the memory that is needed after a GEMM, a few cache lines at a time while it runs.
#pragma once

#include "core/arithmetic.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

class Prefetcher {
 public:
  static constexpr Index kDepthPerFetch = 32;  // of a tile's sum, between two calls of `fetch`

  void clear() { runs_.clear(), next_ = 0; }
  void add(const float* first, Index count) { runs_.push_back({first, count}); }

  // Asks for a few more cache lines, no more than the memory can deliver meanwhile.
  [[gnu::always_inline]] void fetch() {
    if (next_ == runs_.size()) return;
    Run& run = runs_[next_];
    const Index count = std::min(run.count, kFloatsPerFetch);
    for (Index i = 0; i < count; i += kFloatsPerLine) __builtin_prefetch(run.first + i, 0, 2);
    run.first += count, run.count -= count;
    if (run.count == 0) {
      __builtin_prefetch(run.first - 1, 0, 2);  // a run needn't start on a line
      ++next_;
    }
  }

 private:
  static constexpr Index kFloatsPerLine = 16, kFloatsPerFetch = 13 * kFloatsPerLine;

  struct Run {
    const float* first;
    Index count;
  };
  std::vector<Run> runs_;
  std::size_t next_ = 0;
};

// For a product whose caller has nothing to prefetch.
inline Prefetcher& thread_prefetcher() {
  thread_local Prefetcher prefetcher;
  return prefetcher;
}

}  // namespace gluonqa::cpu::GLUONQA_BUILD
