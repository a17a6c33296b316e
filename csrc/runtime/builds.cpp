// Which builds of the CPU kernels this processor runs, and the one that this process uses.
#include <atomic>
#include <stdexcept>

#include "cpu/kernels.h"

namespace gluonqa::cpu {

// clang-format off
namespace portable { extern const Kernels kKernels; }
namespace avx2 { extern const Kernels kKernels; }
namespace avx512 { extern const Kernels kKernels; }
namespace vnni { extern const Kernels kKernels; }
namespace int16 { extern const Kernels kKernels; }
namespace bfloat16 { extern const Kernels kKernels; }
// clang-format on

namespace {

std::atomic<const Kernels*> selected{nullptr};

// The features are those that CMakeLists.txt gives each build.
std::vector<const Kernels*> supported() {
  std::vector<const Kernels*> builds{&portable::kKernels};
#ifdef GLUONQA_HAS_avx512
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return builds;
  builds.insert(builds.begin(), &avx2::kKernels);
  builds.push_back(&int16::kKernels);
  if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq")) return builds;
  if (!__builtin_cpu_supports("avx512bw")) return builds;
  builds.insert(builds.begin(), &avx512::kKernels);
  if (!__builtin_cpu_supports("avx512vnni")) return builds;
  builds.insert(builds.begin(), &vnni::kKernels);
#endif
#ifdef GLUONQA_HAS_bfloat16
  if (!__builtin_cpu_supports("avx512bf16")) return builds;
  builds.push_back(&bfloat16::kKernels);
#endif
  return builds;
}

}  // namespace

std::vector<std::string> supported_builds() {
  std::vector<std::string> names;
  for (const Kernels* build : supported()) names.push_back(build->name);
  return names;
}

void select_build(const std::string& name) {
  for (const Kernels* build : supported()) {
    if (build->name != name) continue;
    const Kernels* before = nullptr;
    if (selected.compare_exchange_strong(before, build) || before == build) return;
    throw std::runtime_error(std::string("this process already uses the kernels ") + before->name);
  }
  throw std::invalid_argument("this processor runs no kernels called " + name);
}

const Kernels& kernels() {
  if (const Kernels* build = selected) return *build;
  throw std::logic_error("no kernels are selected: import gluonqa.kernels first");
}

}  // namespace gluonqa::cpu
