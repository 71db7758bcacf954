// BLAS and LAPACK on matrix views. Each function does for one matrix what the Backend method of
// the same name describes.
#pragma once

#include "kernels/backend.hpp"

namespace glmsweep::detail::lapack {

/// The largest n for which the workspaces, 2n^2 + 70n + 1 and 4n^2 + 7n, have 32-bit sizes.
inline constexpr Index kMaxEigenRows = 32'750;
inline constexpr Index kMaxSvdRows = 23'169;

void multiply(Op op_a, Mat a, Op op_b, Mat b, double keep, Mat c);
void multiply(Op op_a, Mat32 a, Op op_b, Mat32 b, double keep, Mat32 c);
void add_gram(Op op, Mat a, Mat c);
void add_gram(Op op, Mat32 a, Mat32 c);
/// Returns 0, or the order of the first leading minor that is not positive definite.
int cholesky(Mat a);
void solve_triangular(Op op, Mat l, Mat b);
void eigen(Mat a, double* values);
void qr(Mat a);
void svd(Mat a, Mat u, double* values, Mat vt);

/// An address inside the BLAS, by which to find its file.
const void* blas_address();

}  // namespace glmsweep::detail::lapack
