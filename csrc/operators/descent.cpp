// Operators that update weights. They have no gradient.
#include "operators/operator.h"

namespace gluonqa::operators {
namespace {

class Update : public Operator {
 protected:
  explicit Update(const Attributes& attributes) : attributes_(attributes) {}
  float number(const char* name) const { return std::stod(attributes_.at(name)); }

  Attributes attributes_;

 private:
  void backward(const Call&) const final { throw std::runtime_error("an update has no gradient"); }
};

class DescendOp : public Update {
 public:
  explicit DescendOp(const Attributes& attributes) : Update(attributes) {
    signature = {{{"gradient", "n"}, {"weights", "n"}, {"first", "n"}, {"second", "n"}},
                 {{"new_weights", "n"}, {"new_first", "n"}, {"new_second", "n"}}};
  }

 private:
  void forward(const Call& c) const override {
    cpu::descend({attributes_.at("rule") == "adam" ? cpu::Descent::kAdam : cpu::Descent::kAdaDelta,
                  number("first_decay"), number("second_decay"), number("epsilon"), number("rate"),
                  number("scale"), c.size("n"), c.value("gradient"), c.value("weights"),
                  c.value("first"), c.value("second"), c.value("new_weights"), c.value("new_first"),
                  c.value("new_second")});
  }
};

class NormOp : public Update {
 public:
  explicit NormOp(const Attributes& attributes) : Update(attributes) {
    signature = {{{"x", "n"}}, {{"norm", "1"}}, [](Sizes& sizes) { sizes.set("1", 1, "a norm"); }};
  }

 private:
  void forward(const Call& c) const override {
    *c.value("norm") = cpu::norm(c.size("n"), c.value("x"));
  }
};

class OrthogonalizeOp : public Update {
 public:
  explicit OrthogonalizeOp(const Attributes& attributes) : Update(attributes) {
    signature = {{{"x", "batch rows cols"}}, {{"orthogonal", "batch rows cols"}}};
  }

 private:
  void forward(const Call& c) const override {
    cpu::orthogonalize({c.size("batch"), c.size("rows"), c.size("cols"), Index(number("steps")),
                        number("a"), number("b"), number("c"), c.value("x")},
                       c.value("orthogonal"));
  }
};

const bool orthogonalize = define<OrthogonalizeOp>("gluonqa_orthogonalize");
const bool descend = define<DescendOp>("gluonqa_descend");
const bool norm = define<NormOp>("gluonqa_norm");

}  // namespace
}  // namespace gluonqa::operators
