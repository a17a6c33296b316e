// Where a call's arrays live: on the host as NumPy's, or on a GPU as another library's.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <iterator>
#include <string>
#include <vector>

#include "cuda/kernels.h"
#include "python/unlocked.h"

namespace gluonqa::python {

namespace py = pybind11;

using Shape = std::vector<py::ssize_t>;

inline py::tuple tuple_of(const Shape& shape) {
  py::tuple sizes(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) sizes[axis] = shape[axis];
  return sizes;
}

inline std::string text_of(py::handle object) { return py::str(object); }

// A contiguous array, kept alive.
template <class T>
struct Buffer {
  py::object array;
  Shape shape;
  T* data = nullptr;
};

inline void check_shape(const std::string& name, const Shape& shape, const Shape& expected) {
  if (shape == expected) return;
  throw py::value_error(name + " must have shape " + text_of(tuple_of(expected)) + ", not " +
                        text_of(tuple_of(shape)));
}

// The kernels add two positions in a Length.
inline Index checked_axis(Index size) {
  if (size > 1'000'000'000) throw py::value_error("an axis is limited to 10^9 positions");
  return size;
}

class Place {
 public:
  // `gpu` is None, or a GpuArrays of gluonqa/kernels/gpu_arrays.py.
  explicit Place(py::handle gpu) : gpu_(gpu) {
    if (gpu.is_none()) return;
    const py::tuple stream = ask("stream");
    stream_ = cuda::Stream{stream[0].cast<int>(), address_of<void>(stream[1])};
  }

  Buffer<float> floats(py::handle given, const std::string& name) const {
    if (stream_) return on_gpu<float>(ask("floats", given, py::str(name)));
    if (!py::isinstance<py::array>(given)) {
      throw py::type_error(name + " must be an array on the host, like the first, not " +
                           text_of(py::type::handle_of(given)));
    }
    const auto array = py::reinterpret_borrow<py::array>(given);
    if (array.dtype().kind() != 'f') {
      throw py::type_error(name + " must hold floats, not " + text_of(array.dtype()));
    }
    return on_host(contiguous<float>(array));
  }

  Buffer<Length> lengths(py::handle given, const std::string& name, Index batch, Index most) const {
    checked_axis(most);
    const auto held = stream_ ? ask("lengths", given, py::str(name), py::int_(most)) : py::none();
    if (!held.is_none()) {
      Buffer<Length> lengths = on_gpu<Length>(held);
      check_shape(name, lengths.shape, {batch});
      return lengths;
    }
    Buffer<Length> lengths =
        checked_lengths(py::reinterpret_borrow<py::object>(given), name, batch, most);
    return stream_ ? on_gpu<Length>(ask("upload", lengths.array)) : std::move(lengths);
  }

  template <class T>
  Buffer<T> empty(const Shape& shape) const {
    if (!stream_) return on_host(Array<T>(shape));
    const py::tuple made = ask("empty", tuple_of(shape), py::bool_(std::is_integral_v<T>));
    return {made[0], shape, address_of<T>(made[1])};
  }

  template <class Kernel, class... Arguments>
  void run(const Kernel& kernel, const Arguments&... arguments) const {
    const Unlocked unlocked;
    kernel(stream_, arguments...);
  }

 private:
  template <class T>
  using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

  static Shape shape_of(const py::array& array) {
    return {array.shape(), array.shape() + array.ndim()};
  }

  // Copies only what isn't contiguous, aligned and of type T already.
  template <class T>
  static Array<T> contiguous(const py::array& array) {
    if (reinterpret_cast<std::uintptr_t>(array.data()) % alignof(T)) return array.attr("copy")();
    return Array<T>::check_(array) ? py::reinterpret_borrow<Array<T>>(array) : Array<T>(array);
  }

  template <class T>
  static Buffer<T> on_host(const Array<T>& array) {
    return {array, shape_of(array), const_cast<T*>(array.data())};
  }

  // Calls a method of the GpuArrays, in a fraction of the time that attr() takes.
  template <class... Objects>
  py::object ask(const char* method, const Objects&... arguments) const {
    const auto name = py::reinterpret_steal<py::object>(PyUnicode_InternFromString(method));
    PyObject* const all[] = {gpu_.ptr(), arguments.ptr()...};
    PyObject* const answer =
        name ? PyObject_VectorcallMethod(name.ptr(), all, std::size(all), nullptr) : nullptr;
    if (!answer) throw py::error_already_set();
    return py::reinterpret_steal<py::object>(answer);
  }

  template <class T>
  static T* address_of(const py::object& number) {
    return reinterpret_cast<T*>(number.cast<std::uintptr_t>());
  }

  // From a Buffer of gpu_arrays.py.
  template <class T>
  static Buffer<T> on_gpu(const py::tuple& buffer) {
    const py::tuple sizes = buffer[2];
    Shape shape(sizes.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] = sizes[axis].cast<py::ssize_t>();
    return {buffer[0], std::move(shape), address_of<T>(buffer[1])};
  }

  // A copy, which another thread can't change after the check.
  static Buffer<Length> checked_lengths(const py::array& given, const std::string& name,
                                        Index batch, Index most) {
    check_shape(name, shape_of(given), {batch});
    if (batch && given.dtype().kind() != 'i' && given.dtype().kind() != 'u') {
      throw py::type_error(name + " must hold integers, not " + text_of(given.dtype()));
    }
    const Array<Index> wide = contiguous<Index>(given);
    Buffer<Length> lengths = on_host(Array<Length>(batch));
    for (Index b = 0; b < batch; ++b) {
      const Index length = wide.data()[b];
      if (length < 0 || length > most) {
        throw py::value_error(name + "[" + std::to_string(b) + "] is " + std::to_string(length) +
                              ", outside 0.." + std::to_string(most));
      }
      lengths.data[b] = length;
    }
    return lengths;
  }

  py::handle gpu_;
  cuda::OptionalStream stream_;
};

}  // namespace gluonqa::python
