// The owner of the memory of kernels/ops/core/conjugate_basis.hpp.
#pragma once

#include "kernels/buffer.hpp"

namespace glmsweep::detail {

class BasisMemory {
 public:
  BasisMemory() = default;
  /// `count` empty bases for matrices of n x n.
  BasisMemory(Backend& backend, Index n, Index count)
      : numbers_(backend, n, n + kBasisVectors, count),
        indices_(backend, 2 * n, count),
        sizes_(backend, count) {
    clear();
  }

  static Index footprint(Index n) { return n * (n + kBasisVectors + 2); }

  void clear() {
    indices_.zero();
    sizes_.zero();
  }
  Bases view() const { return {numbers_.all(), indices_.view(), sizes_.data()}; }

 private:
  Matrices numbers_;
  MatricesOf<Index> indices_;
  Buffer<Index> sizes_;
};

}  // namespace glmsweep::detail
