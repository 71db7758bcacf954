// Owners of a back end's memory. New memory is not initialised.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "host/base/batches.hpp"
#include "kernels/backend.hpp"

namespace glmsweep::detail {

template <class T>
std::vector<T> to_host(Backend& backend, const T* device, Index count) {
  std::vector<T> values(count);
  backend.download(values.data(), device, count * Index{sizeof(T)});
  return values;
}

template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Backend& backend, Index size)
      : memory_(static_cast<T*>(backend.allocate(bytes(size))), Release{&backend}), size_(size) {}
  Buffer(Backend& backend, std::span<const T> values) : Buffer(backend, std::ssize(values)) {
    upload(values);
  }

  T* data() const { return memory_.get(); }
  Index size() const { return size_; }

  void zero() { backend().zero(data(), bytes(size_)); }
  /// Overwrites values.size() entries.
  void upload(std::span<const T> values, Index first = 0) {
    backend().upload(data() + first, values.data(), bytes(std::ssize(values)));
  }
  std::vector<T> download(Index first, Index count) const {
    return to_host(backend(), data() + first, count);
  }
  std::vector<T> download() const { return download(0, size_); }

 private:
  struct Release {
    Backend* backend;
    void operator()(T* memory) const { backend->release(memory); }
  };

  static Index bytes(Index size) { return size * static_cast<Index>(sizeof(T)); }
  Backend& backend() const { return *memory_.get_deleter().backend; }

  std::unique_ptr<T, Release> memory_{nullptr, Release{nullptr}};
  Index size_ = 0;
};

/// `count` matrices with no gaps between columns or matrices.
template <class T>
class MatricesOf : public Buffer<T> {
 public:
  MatricesOf() = default;
  MatricesOf(Backend& backend, Index rows, Index cols, Index count = 1)
      : Buffer<T>(backend, rows * cols * count),
        all_{{this->data(), rows, cols, greater<Index>(rows, 1)}, count, rows * cols} {}
  MatricesOf(Backend& backend, Index rows, Index cols, std::span<const T> values)
      : MatricesOf(backend, rows, cols) {
    this->upload(values);
  }

  const Batch<T>& all() const { return all_; }
  const Matrix<T>& view() const { return all_.first; }
  Matrix<T> operator[](Index k) const { return all_[k]; }

 private:
  Batch<T> all_;
};

using Matrices = MatricesOf<double>;

/// op(A) op(B), in new matrices.
inline Matrices product(Backend& backend, Op op_a, Mats a, Op op_b, Mats b) {
  Matrices out(backend, depth_of(flipped(op_a), a.first), depth_of(op_b, b.first), b.count);
  backend.multiply(op_a, a, op_b, b, 0, out.all());
  return out;
}

/// A B, where B and the result are on the host, one column after another.
inline std::vector<double> product(Backend& backend, Mat a, std::span<const double> b) {
  const Matrices right(backend, a.cols, std::ssize(b) / a.cols, b);
  return product(backend, Op::plain, {a}, Op::plain, right.all()).download();
}

/// A leading dimension that starts every column on a 32-byte boundary, as fast products need.
constexpr Index aligned(Index rows) { return ceil_div(greater<Index>(rows, 1), 4) * 4; }

}  // namespace glmsweep::detail
