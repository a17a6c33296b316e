// An operator is a kernel with a signature. MXNet's graphs and NumPy's arrays can both call it.
#pragma once

#include <memory>
#include <stdexcept>

#include "cpu/kernels.h"
#include "cuda/kernels.h"
#include "operators/attributes.h"
#include "operators/signature.h"

namespace gluonqa::operators {

struct Tensor {
  void* value;
  void* gradient = nullptr;
  bool constant = false;  // the same numbers at the same address in every call
};

// What an operator keeps between calls.
struct OperatorState {
  std::unique_ptr<cpu::Tape> tape;                 // from a forward call to its backward call
  cpu::PackedWeightCache* weight_cache = nullptr;  // of its constants, for all calls
  bool is_sample = false;                          // whether the inputs are for calibration
};

// The arrays of one forward or backward call, by name.
class Call {
 public:
  // The tensors are the inputs and then the outputs.
  Call(const Signature& signature, Sizes sizes, std::vector<Tensor> tensors, OperatorState& state,
       cuda::OptionalStream stream = {})
      : signature_(signature),
        sizes_(std::move(sizes)),
        tensors_(std::move(tensors)),
        state_(state),
        stream_(stream) {}

  const cuda::OptionalStream& stream() const { return stream_; }
  std::unique_ptr<cpu::Tape>& tape() const { return state_.tape; }

  bool is_sample() const { return state_.is_sample; }

  // Null unless all these weights are constant.
  cpu::PackedWeightCache* weight_cache(std::initializer_list<std::string_view> weights) const;

  Index size(std::string_view axis) const { return sizes_[axis]; }

  template <class T = float>
  T* value(std::string_view name) const {
    return static_cast<T*>(tensor(name).value);
  }
  float* gradient(std::string_view name) const {
    return static_cast<float*>(tensor(name).gradient);
  }

  // An input on the host whose elements must lie in 0..most.
  const std::int32_t* bounded(std::string_view name, Index most) const;
  // On a GPU, the kernels clamp them instead.
  const Length* lengths(std::string_view name, std::string_view axis) const {
    return stream_ ? value<Length>(name) : bounded(name, size(axis));
  }

  void zero_gradient(std::string_view name) const;

 private:
  const Tensor& tensor(std::string_view name) const { return tensors_[signature_.position(name)]; }
  Index elements(std::string_view input) const;

  const Signature& signature_;
  Sizes sizes_;
  std::vector<Tensor> tensors_;
  OperatorState& state_;
  cuda::OptionalStream stream_;
};

class Operator {
 public:
  virtual ~Operator() = default;
  virtual void forward(const Call& call) const = 0;
  virtual void backward(const Call& call) const = 0;

  Signature signature;  // set by the subclass's constructor, from the attributes
};

struct Definition {
  const char* name;
  std::vector<const char*> devices;
  std::unique_ptr<Operator> (*make)(Attributes&);
};

std::vector<Definition>& definitions();

template <class Op>
bool define(const char* name, std::vector<const char*> devices = {"cpu"}) {
  definitions().push_back({name, devices, [](Attributes& attributes) {
                             return std::unique_ptr<Operator>(new Op(attributes));
                           }});
  return true;
}

}  // namespace gluonqa::operators
