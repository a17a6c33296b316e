// Releasing Python's lock around a kernel.
#pragma once

#include <pybind11/pybind11.h>
#include <unistd.h>

namespace gluonqa::python {

// Lets other Python threads run while it lives.
class Unlocked {
 public:
  ~Unlocked() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {  // Python is ending a daemon thread, and unwinding it would abort the process
      while (true) pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

}  // namespace gluonqa::python
