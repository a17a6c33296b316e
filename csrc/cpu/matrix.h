// Row-major matrices: views of other people's memory, and our own.
#pragma once

#include "cpu/simd.h"
#include "runtime/buffer.h"

namespace gluonqa::cpu::GLUONQA_BUILD {

template <class T>
struct View {
  T* data;
  Index rows, cols, stride = cols;

  T* operator[](Index row) const { return data + row * stride; }
  View row_range(Index first, Index count) const { return {(*this)[first], count, cols, stride}; }
  View col_range(Index first, Index count) const { return {data + first, rows, count, stride}; }
  operator View<const T>() const { return {data, rows, cols, stride}; }
};

using In = View<const float>;
using Out = View<float>;

// Item b of a contiguous (batch, rows, cols) array.
template <class T>
View<T> item(T* array, Index b, Index rows, Index cols) {
  return {array + b * rows * cols, rows, cols};
}

inline void clear(Out matrix) {
  for (Index row = 0; row < matrix.rows; ++row) fill(matrix.cols, 0, matrix[row]);
}

// Zeroes the rows from `length` on.
inline void clear_padding(Out matrix, Index length) {
  clear(matrix.row_range(length, matrix.rows - length));
}

inline void add(In from, Out to) {
  for (Index row = 0; row < to.rows; ++row) add(to.cols, from[row], to[row]);
}

inline void sum_rows(In matrix, float* sum) {
  fill(matrix.cols, 0, sum);
  for (Index row = 0; row < matrix.rows; ++row) add(matrix.cols, matrix[row], sum);
}

// Sources for `shuffle`: rows kDistance apart trade their squares of that size off the diagonal.
template <int kDistance, bool kIsSecond>
constexpr int traded(int lane) {
  return (lane & kDistance ? kLanes : 0) + (kIsSecond ? lane | kDistance : lane & ~kDistance);
}

template <int kDistance = 1>
[[gnu::always_inline]] inline void transpose_vectors(Vec (&rows)[kLanes]) {
#pragma GCC unroll 16
  for (int i = 0; i < kLanes; ++i) {
    if (i & kDistance) continue;
    const Vec first = rows[i], second = rows[i | kDistance];
    rows[i] = shuffle<traded<kDistance, false>>(first, second);
    rows[i | kDistance] = shuffle<traded<kDistance, true>>(first, second);
  }
  if constexpr (2 * kDistance < kLanes) transpose_vectors<2 * kDistance>(rows);
}

// Writes the transpose of `from`. Each of its rows is written in whole vectors.
[[gnu::flatten]] inline void write_transposed(In from, float* to, Index to_stride) {
  for (Index first = 0; first < from.rows; first += kLanes) {
    const float* rows[kLanes];
    for (Index i = 0; i < kLanes; ++i) rows[i] = from[std::min(first + i, from.rows - 1)];
    for_vectors(from.cols, [&](Index col, auto lanes) {
      Vec square[kLanes];
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) square[i] = lanes.load(rows[i] + col);
      transpose_vectors(square);
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) {
        if (i < lanes.count) store(to + (col + i) * to_stride + first, square[i]);
      }
    });
  }
}

// Starts uninitialized. Each row is aligned, and has room for whole vectors.
class Matrix : public Out {
 public:
  Matrix() : Matrix(0, 0) {}
  Matrix(Index rows, Index cols)
      : Out{nullptr, rows, cols, whole_vectors(cols)}, memory_(rows * stride) {
    data = memory_.data();
  }

  static Matrix zeros(Index rows, Index cols) {
    Matrix matrix(rows, cols);
    fill(rows * matrix.stride, 0, matrix.data);
    return matrix;
  }

 private:
  runtime::Buffer memory_;
};

}  // namespace gluonqa::cpu::GLUONQA_BUILD
