// The operators of a transformer's layer.
#include <numeric>

#include "operators/operator.h"

namespace gluonqa::operators {
namespace {

class LinearOp : public Operator {
 public:
  explicit LinearOp(Attributes& attributes)
      : gelu_(attributes.choice("activation", {"none", "gelu"}) == "gelu") {
    signature = {{{"x", "... inputs"}, {"weight", "outputs inputs"}, {"bias", "outputs"}},
                 {{"y", "... outputs"}}};
  }

 private:
  cpu::Linear problem(const Call& c) const {
    return {c.size("..."), c.size("inputs"),  c.size("outputs"),
            c.value("x"),  c.value("weight"), c.value("bias"),
            gelu_,         c.is_sample(),     c.weight_cache({"weight", "bias"})};
  }
  void forward(const Call& c) const override {
    c.tape() = cpu::kernels().linear(problem(c), c.value("y"));
  }
  void backward(const Call& c) const override {
    cpu::kernels().linear_backward(problem(c), *c.tape(), c.gradient("y"),
                                   {c.gradient("x"), c.gradient("weight"), c.gradient("bias")});
  }

  bool gelu_;
};

class LayerNormOp : public Operator {
 public:
  explicit LayerNormOp(Attributes& attributes) : epsilon_(attributes.number("epsilon")) {
    if (epsilon_ < 0) attributes.refuse("epsilon", "at least 0");
    signature = {
        {{"x", "... width"}, {"residual", "... width"}, {"gain", "width"}, {"bias", "width"}},
        {{"y", "... width"}}};
  }

 private:
  cpu::LayerNorm problem(const Call& c) const {
    return {c.size("..."),   c.size("width"), c.value("x"), c.value("residual"),
            c.value("gain"), c.value("bias"), epsilon_};
  }
  void forward(const Call& c) const override {
    cpu::kernels().layer_norm(problem(c), c.value("y"));
  }
  void backward(const Call& c) const override {
    cpu::kernels().layer_norm_backward(
        problem(c), c.gradient("y"),
        {c.gradient("x"), c.gradient("residual"), c.gradient("gain"), c.gradient("bias")});
  }

  float epsilon_;
};

class MultiHeadAttentionOp : public Operator {
 public:
  explicit MultiHeadAttentionOp(Attributes& attributes) : heads_(attributes.integer("heads", 1)) {
    signature = {{{"qkv", "tokens columns"}, int32_argument("lengths")},
                 {{"attended", "tokens width"}},
                 [heads = heads_](Sizes& sizes) {
                   if (sizes["columns"] % 3 || sizes["columns"] / 3 % heads) {
                     throw std::invalid_argument("qkv's columns must be a multiple of 3 x heads");
                   }
                   sizes.set("width", sizes["columns"] / 3, "qkv");
                 }};
  }

 private:
  cpu::MultiHeadAttention problem(const Call& c) const {
    const Length* lengths = c.lengths("lengths", "tokens");
    const Index total = std::accumulate(lengths, lengths + c.size("batch"), Index{0});
    if (total != c.size("tokens")) {
      throw std::invalid_argument("the lengths must add up to the " +
                                  std::to_string(c.size("tokens")) + " tokens, not to " +
                                  std::to_string(total));
    }
    return {c.size("batch"), c.size("width"), heads_, c.value("qkv"), lengths};
  }
  void forward(const Call& c) const override {
    cpu::kernels().multi_head_attention(problem(c), c.value("attended"));
  }
  void backward(const Call& c) const override {
    cpu::kernels().multi_head_attention_backward(problem(c), c.gradient("attended"),
                                                 c.gradient("qkv"));
  }

  Index heads_;
};

const bool linear = define<LinearOp>("gluonqa_linear");
const bool layer_norm = define<LayerNormOp>("gluonqa_layer_norm");
const bool attention = define<MultiHeadAttentionOp>("gluonqa_multi_head_attention");

}  // namespace
}  // namespace gluonqa::operators
