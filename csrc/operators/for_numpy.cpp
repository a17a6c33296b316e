// A saved graph may be damaged, so nothing is converted or guessed: an attribute, a type or a shape
// that the operator doesn't declare is refused.
#include "operators/for_numpy.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "operators/operator.h"
#include "python/unlocked.h"
#include "runtime/buffer.h"

namespace gluonqa::operators {
namespace {

namespace py = pybind11;

std::string text_of(py::handle object) { return py::str(object); }

py::dtype dtype_of(Type type) {
  return type == Type::kInt32 ? py::dtype::of<std::int32_t>() : py::dtype::of<float>();
}

// Copies only what isn't contiguous and aligned already.
py::array checked_array(py::handle given, const Argument& argument) {
  const py::dtype expected = dtype_of(argument.type);
  if (!py::isinstance<py::array>(given)) {
    throw py::type_error(argument.name + " must be a NumPy array, not " +
                         text_of(py::type::handle_of(given)));
  }
  const auto array = py::reinterpret_borrow<py::array>(given);
  if (!array.dtype().is(expected) && !array.dtype().equal(expected)) {
    throw py::type_error(argument.name + " must be " + text_of(expected) + ", not " +
                         text_of(array.dtype()));
  }
  const bool aligned = reinterpret_cast<std::uintptr_t>(array.data()) % alignof(float) == 0;
  if (aligned && array.flags() & py::array::c_style) return array;
  return py::module_::import("numpy").attr("array")(array, py::arg("order") = "C");
}

Shape shape_of(const py::array& array, const Argument& argument) {
  Shape shape(array.ndim());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = checked_size(array.shape()[axis], argument.name);
  }
  return shape;
}

// An array whose memory returns to the pool when its last view is gone.
py::array allocate(const Shape& shape, Type type) {
  constexpr Index kMostElements = Index{1} << 48;
  Index size = 1;
  for (unsigned axis : shape) {
    if (__builtin_mul_overflow(size, axis, &size) || size > kMostElements) throw std::bad_alloc();
  }
  auto buffer = std::make_unique<runtime::Buffer>(size);
  const py::capsule owner(buffer.get(),
                          [](void* each) { delete static_cast<runtime::Buffer*>(each); });
  const float* const data = buffer.release()->data();
  return {dtype_of(type), shape, data, owner};
}

std::unique_ptr<Operator> make(const std::string& name, const py::dict& given) {
  Attributes::Map texts;
  for (const auto& [key, value] : given) texts[text_of(key)] = text_of(value);
  for (const Definition& definition : definitions()) {
    if (definition.name != name) continue;
    Attributes attributes(texts);
    std::unique_ptr<Operator> op = definition.make(attributes);
    attributes.refuse_unread();
    return op;
  }
  throw py::value_error("there is no operator " + name);
}

cpu::Precision parse_precision(const std::string& name) {
  if (name == "float32") return cpu::Precision::kFloat32;
  if (name == "int8") return cpu::Precision::kInt8;
  throw py::value_error("precision must be float32 or int8, not " + name);
}

void check_count(std::size_t given, std::size_t expected, const char* what) {
  if (given == expected) return;
  throw py::type_error("the operator takes " + std::to_string(expected) + " " + what + ", not " +
                       std::to_string(given));
}

// An operator with its constant inputs. It may be called from several threads at once.
class NumpyOperator {
 public:
  NumpyOperator(const std::string& name, const py::dict& attributes, const py::list& constants,
                const std::string& precision)
      : op_(make(name, attributes)), weight_cache_(parse_precision(precision)) {
    check_count(constants.size(), op_->signature.inputs.size(), "inputs");
    Sizes sizes;
    for (const Argument& input : op_->signature.inputs) {
      py::object given = constants[constants_.size()];
      if (given.is_none()) {
        ++variable_count_;
      } else {
        given = checked_array(given, input);
        sizes.bind(input, shape_of(given, input));
      }
      constants_.push_back(given);
    }
  }

  std::size_t output_count() const { return op_->signature.outputs.size(); }

  template <bool kIsSample>
  py::object call(const py::args& variables) const {
    check_count(variables.size(), variable_count_, "inputs that aren't constant");
    const Signature& signature = op_->signature;
    std::vector<py::array> inputs;
    std::vector<Shape> shapes;
    std::vector<Tensor> tensors;
    for (std::size_t i = 0, next = 0; i < constants_.size(); ++i) {
      const bool constant = !constants_[i].is_none();
      const py::object given = constant ? constants_[i] : py::object(variables[next++]);
      const py::array& input = inputs.emplace_back(checked_array(given, signature.inputs[i]));
      shapes.push_back(shape_of(input, signature.inputs[i]));
      tensors.push_back({const_cast<void*>(input.data()), nullptr, constant});
    }
    Sizes sizes = signature.measure(shapes);
    py::list outputs;
    for (const Argument& argument : signature.outputs) {
      py::array output = allocate(sizes.shape(argument), argument.type);
      tensors.push_back({output.mutable_data()});
      outputs.append(output);
    }
    {
      const python::Unlocked unlocked;
      OperatorState state{nullptr, &weight_cache_, kIsSample};
      op_->forward({signature, std::move(sizes), std::move(tensors), state});
    }
    return outputs.size() == 1 ? py::object(outputs[0]) : py::object(outputs);
  }

 private:
  std::unique_ptr<Operator> op_;
  mutable cpu::PackedWeightCache weight_cache_;
  std::vector<py::object> constants_;  // None where the input is given with each call
  std::size_t variable_count_ = 0;
};

}  // namespace

void bind_operators(py::module_& module) {
  py::class_<NumpyOperator>(module, "Operator", "A fused operator's forward pass on NumPy arrays.")
      .def(py::init<const std::string&, const py::dict&, const py::list&, const std::string&>(),
           py::arg("name"), py::arg("attributes"), py::arg("constants"),
           py::arg("precision") = "float32",
           "`constants` has an entry for each input: an array that never changes, or None. "
           "`precision` is that of the products with constant weights.")
      .def_property_readonly("output_count", &NumpyOperator::output_count)
      .def("__call__", &NumpyOperator::call<false>,
           "Takes the inputs that aren't constant. Returns the output, or a list of several.")
      .def("calibrate", &NumpyOperator::call<true>,
           "A first call, whose inputs int8 takes as typical of those to come.");
  py::list names;
  for (const Definition& each : definitions()) names.append(each.name);
  module.attr("NAMES") = names;
  module.def(
      "empty", [](const Shape& shape) { return allocate(shape, Type::kFloat32); }, py::arg("shape"),
      "An uninitialized float32 array from the pool of buffers.");
}

}  // namespace gluonqa::operators
