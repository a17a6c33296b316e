// Operators that treat each element alone.
#include "operators/operator.h"

namespace gluonqa::operators {
namespace {

class SigmoidGateOp : public Operator {
 public:
  explicit SigmoidGateOp(const Attributes&) {
    signature = {{{"logits", "..."}, {"x", "..."}}, {{"gated", "..."}}};
  }

 private:
  void forward(const Call& c) const override {
    cpu::sigmoid_gate(c.size("..."), c.value("logits"), c.value("x"), c.value("gated"));
  }
  void backward(const Call& c) const override {
    cpu::sigmoid_gate_backward(c.size("..."), c.value("logits"), c.value("x"), c.gradient("gated"),
                               c.gradient("logits"), c.gradient("x"));
  }
};

// An external operator has no generator, and isn't told whether it is training. `coins` gives it
// both: stock dropout at rate 1/2 on 64 ones leaves 0s and 2s in training, and 1s otherwise.
class DropoutOp : public Operator {
 public:
  explicit DropoutOp(const Attributes& attributes)
      : rate_(std::stof(attributes.at("rate"))), shared_(flag(attributes, "shared_over_time")) {
    signature = {{{"x", "batch ... width"}, {"coins", "bits"}},
                 {{"dropped", "batch ... width"}},
                 [](Sizes& sizes) { sizes.set("bits", 64, "a seed"); }};
  }

 private:
  cpu::Dropout problem(const Call& c) const {
    const float* coins = c.value("coins");
    std::uint64_t seed = 0;
    for (int i = 0; i < 64; ++i) seed = seed << 1 | (coins[i] > 0);
    const bool training = coins[0] != 1;
    return {c.size("batch"), c.size("..."), c.size("width"), training ? rate_ : 0, shared_, seed};
  }
  void forward(const Call& c) const override {
    cpu::dropout(problem(c), c.value("x"), c.value("dropped"));
  }
  void backward(const Call& c) const override {
    cpu::dropout(problem(c), c.gradient("dropped"), c.gradient("x"));
    c.zero_gradient("coins");
  }

  float rate_;
  bool shared_;
};

const bool sigmoid_gate = define<SigmoidGateOp>("gluonqa_sigmoid_gate");
const bool dropout = define<DropoutOp>("gluonqa_dropout");

}  // namespace
}  // namespace gluonqa::operators
