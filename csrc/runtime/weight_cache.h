// Constant weights in the order that a product reads them, kept from call to call.
#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "runtime/buffer.h"

namespace gluonqa::runtime {

enum class Precision { kFloat32, kInt8 };

// Threads may share it.
class PackedWeightCache {
 public:
  explicit PackedWeightCache(Precision precision = Precision::kFloat32) : precision_(precision) {}

  // That of every weight which is large enough to gain by it.
  Precision precision() const { return precision_; }

  // The first element, rows, columns and stride: calls may cut one weight at different columns.
  using Key = std::tuple<const float*, Index, Index, Index, Precision>;

  // The buffer that pack() returned when the key was first asked for.
  template <class Pack>
  float* get(const Key& key, Pack pack) {
    std::unique_lock lock(mutex_);
    Entry& entry = entries_[key];
    lock.unlock();
    std::call_once(entry.once, [&] { entry.packed = pack(); });
    return entry.packed.data();
  }

 private:
  struct Entry {
    std::once_flag once;
    Buffer packed;
  };
  Precision precision_;
  std::mutex mutex_;
  std::map<Key, Entry> entries_;
};

}  // namespace gluonqa::runtime
