// A weight that is packed for its products, in the precision of its cache.
#pragma once

#include "cpu/gemm_int8.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

// Whether int8 pays for quantizing the inputs of this (outputs, inputs) weight.
inline bool suits_int8(In weight, const PackedWeightCache* cache) {
  constexpr Index kLeast = 32, kMostInputs = 1 << 17;  // more could overflow 32 bits
  return cache && cache->precision() == Precision::kInt8 && weight.rows >= kLeast &&
         weight.cols >= kLeast && weight.cols <= kMostInputs;
}

class Weight {
 public:
  Weight() = default;
  Weight(Panels panels) : floats_(panels) {}

  // For products with the transpose of `weight`, which is (outputs, inputs).
  Weight(In weight, PackedWeightCache& cache) {
    if (suits_int8(weight, &cache)) {
      bytes_ = int8_panels_of(weight, nullptr, cache);
    } else {
      floats_ = panels_of(transpose(weight), cache);
    }
  }

  Panels floats() const { return floats_; }  // empty in int8

  // The outputs from `first` on, where a panel begins.
  Weight from(Index first) const {
    Weight rest = *this;
    if (bytes_.data) {
      rest.bytes_ = bytes_.from(first);
    } else {
      rest.floats_ = floats_.from(first);
    }
    return rest;
  }

  void multiply(In x, Out y, Write write, Prefetcher& prefetcher) const {
    if (!bytes_.data) return gemm(x, floats_, y, write, {}, prefetcher);
    thread_local Int8Rows quantized;
    for_blocks(x.rows, kBlockRows, kInt8TileRows, [&](Index row, Index rows) {
      quantized.resize(rows, x.cols);
      quantized.assign(0, x.row_range(row, rows), nullptr);
      gemm(quantized, bytes_, y.row_range(row, rows), write, {}, prefetcher);
    });
  }

  void multiply(In x, Out y, Write write = kOverwrite) const {
    multiply(x, y, write, thread_prefetcher());
  }

 private:
  Panels floats_;
  Int8Panels bytes_;
};

}  // namespace gluonqa::cpu::GLUONQA_BUILD
