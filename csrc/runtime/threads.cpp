// A pool whose caller works too, and waits only for the helpers that have joined its job.
//
// OpenMP waits for its whole team at each region's end, and by default spins for milliseconds. So
// once another program wants one core, every region takes a time slice. Here a helper that doesn't
// get a core simply misses the job.
#include "runtime/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace gluonqa::runtime {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::microseconds kSpin{50};  // spans the gap between two operators
constexpr std::chrono::seconds kIdleLifetime{2};

// Returns whether the condition came true in time.
template <class Condition>
bool spin_until(Condition condition) {
  if (condition()) return true;
  for (const auto deadline = Clock::now() + kSpin; Clock::now() < deadline;) {
#if defined(__SSE__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
    if (condition()) return true;
  }
  return false;
}

class ThreadPool {
 public:
  void run(Job& job, int helpers) {
    Posting posting{job};
    std::unique_lock lock = acquire();
    while (workers_ < helpers && start_worker()) ++workers_;
    vacancies_.insert(vacancies_.end(), helpers, &posting);
    has_vacancy_ = !vacancies_.empty();
    lock.unlock();
    for (int i = 0; i < helpers; ++i) posted_.notify_one();

    job.work();

    lock = acquire();
    vacancies_.erase(std::remove(vacancies_.begin(), vacancies_.end(), &posting), vacancies_.end());
    has_vacancy_ = !vacancies_.empty();
    lock.unlock();
    const auto finished = [&] { return posting.helping == 0; };
    if (spin_until(finished)) return;
    lock.lock();
    left_.wait(lock, finished);
  }

 private:
  struct Posting {
    Job& job;
    std::atomic<int> helping{0};  // the caller may destroy the posting as soon as this is 0 again
  };

  // The mutex is held so briefly that sleeping on it would cost far more than trying again.
  std::unique_lock<std::mutex> acquire() {
    std::unique_lock lock(mutex_, std::defer_lock);
    if (!spin_until([&] { return lock.try_lock(); })) lock.lock();
    return lock;
  }

  // A worker blocks every signal, as those are for the host program's threads.
  bool start_worker() {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = true;
    try {
      std::thread([this] { serve(); }).detach();
    } catch (const std::exception&) {  // the job then has fewer helpers
      started = false;
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return started;
  }

  void serve() {
    set_threads(1);  // a task's own jobs stay on its thread
    const auto has_vacancy = [&] { return has_vacancy_.load(); };
    while (true) {
      const bool seen = spin_until(has_vacancy);
      std::unique_lock lock = acquire();
      if (seen && !has_vacancy()) continue;
      if (!posted_.wait_for(lock, kIdleLifetime, has_vacancy)) {
        --workers_;
        return;
      }
      Posting& posting = *vacancies_.back();
      vacancies_.pop_back();
      has_vacancy_ = !vacancies_.empty();
      ++posting.helping;
      lock.unlock();

      posting.job.work();

      lock = acquire();
      --posting.helping;
      lock.unlock();
      left_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable posted_, left_;
  std::vector<Posting*> vacancies_;  // one for each helper that a job still wants
  std::atomic<bool> has_vacancy_{false};
  int workers_ = 0;
};

Index usable_cores() {
  Index cores = std::thread::hardware_concurrency();
#ifdef __linux__
  if (cpu_set_t allowed; !sched_getaffinity(0, sizeof allowed, &allowed)) {
    cores = CPU_COUNT(&allowed);
  }
  // A container may see all of its host's cores, and be allowed the time of only a few.
  Index quota = 0, period = 0;
  std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period;  // "max" where there is no limit
  if (quota > 0 && period > 0) cores = std::min(cores, ceil_div(quota, period));
#endif
  return cores;
}

struct Process {
  Process() {
    const char* const variable = std::getenv("OMP_NUM_THREADS");
    const Index asked = variable ? std::strtoll(variable, nullptr, 10) : 0;
    default_threads = std::clamp<Index>(asked > 0 ? asked : usable_cores(), 1, kMostThreads);
  }

  int default_threads;
  bool forked = false;
  ThreadPool* pool = new ThreadPool;  // never destroyed, as its workers may outlive main()
} process;

// No thread survives a fork, so a child needs a new pool, and would wait for ever on a borrowed
// team. Children usually come one to a core.
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
  process.default_threads = 1;
  process.forked = true;
  process.pool = new ThreadPool;
});

thread_local std::optional<int> own_threads;
thread_local Team borrowed_team = nullptr;

}  // namespace

int threads() { return own_threads.value_or(process.default_threads); }

std::optional<int> set_threads(std::optional<int> count) {
  return std::exchange(own_threads, count);
}

void Job::run() {
  if (borrowed_team && !process.forked) {
    borrowed_team(*this, threads());  // always all of them, as OpenMP is slow to resize a team
  } else {
    process.pool->run(*this, std::clamp<Index>(count_, 1, threads()) - 1);
  }
  if (failure_) std::rethrow_exception(failure_);
}

void Job::work() noexcept {
  for (Index i; (i = next_++) < count_;) {
    try {
      call_(task_, i);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }
}

BorrowedTeam::BorrowedTeam(Team team) : before_(std::exchange(borrowed_team, team)) {}
BorrowedTeam::~BorrowedTeam() { borrowed_team = before_; }

}  // namespace gluonqa::runtime
