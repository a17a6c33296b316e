// Operators that update weights. They have no gradient.
#include "operators/operator.h"

namespace gluonqa::operators {
namespace {

class DescendOp : public Operator {
 public:
  explicit DescendOp(const Attributes& attributes) : attributes_(attributes) {
    signature = {{{"gradient", "n"}, {"weights", "n"}, {"first", "n"}, {"second", "n"}},
                 {{"new_weights", "n"}, {"new_first", "n"}, {"new_second", "n"}}};
  }

 private:
  float number(const char* name) const { return std::stod(attributes_.at(name)); }

  void forward(const Call& c) const override {
    cpu::descend({attributes_.at("rule") == "adam" ? cpu::Descent::kAdam : cpu::Descent::kAdaDelta,
                  number("first_decay"), number("second_decay"), number("epsilon"), number("rate"),
                  number("scale"), c.size("n"), c.value("gradient"), c.value("weights"),
                  c.value("first"), c.value("second"), c.value("new_weights"), c.value("new_first"),
                  c.value("new_second")});
  }
  void backward(const Call&) const override { throw std::runtime_error("descend has no gradient"); }

  Attributes attributes_;
};

class NormOp : public Operator {
 public:
  explicit NormOp(const Attributes&) {
    signature = {{{"x", "n"}}, {{"norm", "1"}}, [](Sizes& sizes) { sizes.set("1", 1, "a norm"); }};
  }

 private:
  void forward(const Call& c) const override {
    *c.value("norm") = cpu::norm(c.size("n"), c.value("x"));
  }
  void backward(const Call&) const override { throw std::runtime_error("norm has no gradient"); }
};

const bool descend = define<DescendOp>("gluonqa_descend");
const bool norm = define<NormOp>("gluonqa_norm");

}  // namespace
}  // namespace gluonqa::operators
