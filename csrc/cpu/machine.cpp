// What this build of the kernels runs on.
#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "cpu/kernels.h"
#include "cpu/simd.h"

namespace gluonqa::cpu {
namespace {

int initial_threads();
int thread_count = initial_threads();
thread_local bool working_alone = false;

// A container may see all of its host's cores, and be allowed the time of only a few.
int usable_cores() {
  Index quota = 0, period = 0;
  std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period;  // "max" where there is no limit
  const Index cores = omp_get_num_procs();
  return quota > 0 && period > 0 ? std::min(cores, ceil_div(quota, period)) : cores;
}

int initial_threads() {
  // OpenMP's threads don't survive a fork, and a child that waited for them would hang.
  pthread_atfork(nullptr, nullptr, [] { thread_count = 1; });
  // Unless told otherwise, MXNet halves OpenMP's own default.
  return std::getenv("OMP_NUM_THREADS") ? omp_get_max_threads() : usable_cores();
}

}  // namespace

const char* instruction_set() { return kInstructionSet; }
int threads() { return working_alone ? 1 : thread_count; }
void work_alone(bool alone) { working_alone = alone; }

}  // namespace gluonqa::cpu
