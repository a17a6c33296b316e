// Operators that multiply matrices.
#include <map>

#include "operators/operator.h"

namespace gluonqa::operators {
namespace {

class BatchDotOp : public Operator {
 public:
  explicit BatchDotOp(const Attributes& attributes) : transposed_(flag(attributes, "transpose_b")) {
    signature = {
        {{"a", "batch rows depth"}, {"b", transposed_ ? "batch cols depth" : "batch depth cols"}},
        {{"product", "batch rows cols"}}};
  }

 private:
  cpu::BatchDot problem(const Call& c) const {
    return {c.size("batch"), c.size("rows"), c.size("depth"), c.size("cols"),
            c.value("a"),    c.value("b"),   transposed_};
  }
  void forward(const Call& c) const override { cpu::batch_dot(problem(c), c.value("product")); }
  void backward(const Call& c) const override {
    cpu::batch_dot_backward(problem(c), c.gradient("product"), c.gradient("a"), c.gradient("b"));
  }

  bool transposed_;
};

// The attribute `parts` has a word for each part, in the order of the weight's columns. The inputs
// are the weight and then, for each part:
//   plain, frozen   x
//   mixture         x, mixing
//   a number        scale, by which the plain part of that number is multiplied
// With the attribute `padded`, the lengths come last.
class ProjectOp : public Operator {
 public:
  explicit ProjectOp(const Attributes& attributes) : padded_(flag(attributes, "padded")) {
    signature = {{{"weight", "outputs inputs"}}, {{"projected", "batch ... outputs"}}};
    for (const std::string& word : words_of(attributes.at("parts"))) add_part(word);
    if (padded_) signature.inputs.push_back(integers("lengths"));
    signature.derive = [this](Sizes& sizes) {
      Index inputs = 0;
      for (const Part& part : parts_) inputs += sizes[part.width_axis];
      sizes.set("inputs", inputs, "the parts");
      sizes.set("1", 1, "a scale");
    };
  }

 private:
  struct Part {
    cpu::Term::Kind kind;
    std::string x, factor, width_axis, sources_axis;
    std::size_t scales;  // for kModulated: which part
  };

  void add_part(const std::string& word) {
    const std::string number = std::to_string(parts_.size());
    Part part{cpu::Term::kPlain, "part " + number,   "factor " + number,
              "width" + number,  "sources" + number, 0};
    if (word == "plain" || word == "frozen") {
      if (word == "frozen") part.kind = cpu::Term::kFrozen;
      signature.inputs.push_back({part.x, "batch ... " + part.width_axis});
    } else if (word == "mixture") {
      part.kind = cpu::Term::kMixture;
      signature.inputs.push_back({part.x, "batch " + part.sources_axis + " " + part.width_axis});
      signature.inputs.push_back({part.factor, "batch ... " + part.sources_axis});
    } else {
      part.kind = cpu::Term::kModulated;
      part.scales = std::stoul(word);
      part.width_axis = parts_.at(part.scales).width_axis;
      signature.inputs.push_back({part.factor, "batch 1 " + part.width_axis});
    }
    parts_.push_back(part);
  }

  cpu::Projection problem(const Call& c) const {
    std::map<std::size_t, cpu::Term> terms;
    Index column = 0;
    for (std::size_t i = 0; i < parts_.size(); column += c.size(parts_[i++].width_axis)) {
      const Part& part = parts_[i];
      cpu::Term& term = part.kind == cpu::Term::kModulated ? terms.at(part.scales) : terms[i];
      term.kind = part.kind;
      if (part.kind == cpu::Term::kModulated) {
        term.scaled_column = column;
      } else {
        term.width = c.size(part.width_axis), term.column = column;
        term.x = c.value(part.x), term.d_x = c.gradient(part.x);
      }
      if (part.kind == cpu::Term::kMixture) term.sources = c.size(part.sources_axis);
      if (part.kind == cpu::Term::kMixture || part.kind == cpu::Term::kModulated) {
        term.factor = c.value(part.factor), term.d_factor = c.gradient(part.factor);
      }
    }
    cpu::Projection p{c.size("batch"),
                      c.size("..."),
                      column,
                      c.size("outputs"),
                      {},
                      c.value("weight"),
                      padded_ ? c.lengths("lengths", "...") : nullptr,
                      c.packings({"weight"})};
    for (const auto& [number, term] : terms) p.terms.push_back(term);
    return p;
  }
  void forward(const Call& c) const override {
    c.tape() = cpu::project(problem(c), c.value("projected"));
  }
  void backward(const Call& c) const override {
    cpu::project_backward(problem(c), *c.tape(), c.gradient("projected"), c.gradient("weight"));
  }

  bool padded_;
  std::vector<Part> parts_;
};

class WindowMaxOp : public Operator {
 public:
  explicit WindowMaxOp(const Attributes&) {
    signature = {{{"table", "symbols window filters"}, integers("ids", "words letters")},
                 {{"pooled", "words filters"}},
                 [](Sizes& sizes) {
                   if (sizes["window"] > sizes["letters"]) {
                     throw std::runtime_error("the window is wider than the words");
                   }
                 }};
  }

 private:
  static cpu::WindowMax problem(const Call& c) {
    return {c.size("words"),  c.size("letters"), c.size("symbols"),
            c.size("window"), c.size("filters"), c.bounded("ids", c.size("symbols") - 1),
            c.value("table")};
  }
  void forward(const Call& c) const override {
    c.tape() = cpu::window_max(problem(c), c.value("pooled"));
  }
  void backward(const Call& c) const override {
    cpu::window_max_backward(problem(c), *c.tape(), c.gradient("pooled"), c.gradient("table"));
  }
};

const bool batch_dot = define<BatchDotOp>("gluonqa_batch_dot");
const bool project = define<ProjectOp>("gluonqa_project");
const bool window_max = define<WindowMaxOp>("gluonqa_window_max");

}  // namespace
}  // namespace gluonqa::operators
