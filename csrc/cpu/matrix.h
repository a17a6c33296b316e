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

// Writes the transpose of `from`, of at most kLanes rows and columns, as whole vectors.
inline void transpose_square(In from, float* to, Index to_stride) {
  Vec rows[kLanes], next[kLanes];
  const FirstLanes lanes{from.cols};
#pragma GCC unroll 16
  for (int i = 0; i < kLanes; ++i) rows[i] = i < from.rows ? lanes.load(from[i]) : Vec{};
  // Interleaving the two halves log2(kLanes) times is a transposition.
#pragma GCC unroll 4
  for (int round = 1; round < kLanes; round *= 2) {
#pragma GCC unroll 8
    for (int i = 0; i < kLanes / 2; ++i) {
      next[2 * i] = shuffle<interleaved<0>>(rows[i], rows[i + kLanes / 2]);
      next[2 * i + 1] = shuffle<interleaved<kLanes / 2>>(rows[i], rows[i + kLanes / 2]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) rows[i] = next[i];
  }
#pragma GCC unroll 16
  for (int i = 0; i < kLanes; ++i) {
    if (i < from.cols) store(to + i * to_stride, rows[i]);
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
