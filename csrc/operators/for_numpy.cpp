// The operators' forward passes on NumPy arrays, for replaying a traced graph.
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "operators/operator.h"
#include "python/unlocked.h"

namespace gluonqa::operators {
namespace {

namespace py = pybind11;

py::array contiguous(py::handle array, Type type) {
  const py::object given = py::reinterpret_borrow<py::object>(array);
  if (type == Type::kInt32) return py::array_t<std::int32_t, py::array::c_style>(given);
  return py::array_t<float, py::array::c_style>(given);
}

// NumPy's own arrays needn't start on a cache line.
py::array allocate(const Shape& shape, Type type) {
  constexpr py::ssize_t kLine = 64;
  py::ssize_t bytes = sizeof(float);
  for (unsigned size : shape) bytes *= size;
  py::array_t<std::uint8_t> memory(bytes + kLine);
  const std::uint8_t* first =
      memory.data() + -reinterpret_cast<std::uintptr_t>(memory.data()) % kLine;
  return {type == Type::kInt32 ? py::dtype::of<std::int32_t>() : py::dtype::of<float>(), shape,
          first, memory};
}

const Definition& definition_of(const std::string& name) {
  for (const Definition& each : definitions()) {
    if (each.name == name) return each;
  }
  throw py::key_error(name);
}

// An operator with its constant inputs. It may be called from several threads at once.
class Bound {
 public:
  Bound(const std::string& name, const Attributes& attributes, const py::list& constants)
      : op_(definition_of(name).make(attributes)), packings_(cpu::make_packings()) {
    for (const Argument& input : op_->signature.inputs) {
      const py::object given = constants[constants_.size()];
      constants_.push_back(given.is_none() ? given : py::object(contiguous(given, input.type)));
    }
  }

  py::object operator()(const py::args& variables) const {
    const Signature& signature = op_->signature;
    std::vector<py::array> inputs;
    std::vector<Shape> shapes;
    std::vector<Tensor> tensors;
    for (std::size_t i = 0, next = 0; i < constants_.size(); ++i) {
      const bool constant = !constants_[i].is_none();
      const py::object given = constant ? constants_[i] : py::object(variables[next++]);
      const py::array& input = inputs.emplace_back(contiguous(given, signature.inputs[i].type));
      shapes.emplace_back(input.shape(), input.shape() + input.ndim());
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
      Memory memory{nullptr, packings_};
      op_->forward({signature, std::move(sizes), std::move(tensors), memory});
    }
    return outputs.size() == 1 ? py::object(outputs[0]) : py::object(outputs);
  }

 private:
  std::unique_ptr<Operator> op_;
  std::shared_ptr<cpu::Packings> packings_;
  std::vector<py::object> constants_;  // None where the input is given with each call
};

}  // namespace

PYBIND11_MODULE(_operators, module) {
  py::class_<Bound>(module, "Operator")
      .def(py::init<const std::string&, const Attributes&, const py::list&>())
      .def("__call__", &Bound::operator());
  py::list names;
  for (const Definition& each : definitions()) names.append(each.name);
  module.attr("NAMES") = names;
  module.def("work_alone", cpu::work_alone);
}

}  // namespace gluonqa::operators
