// The BLAS and LAPACK routines behind the stand-ins. Fortran takes every argument by reference, and
// then the length of each string.
#pragma once

#include <cstddef>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

void dgemm_(const char* transa, const char* transb, const int& m, const int& n, const int& k,
            const double& alpha, const double* a, const int& lda, const double* b, const int& ldb,
            const double& beta, double* c, const int& ldc, std::size_t = 1, std::size_t = 1);
void dsyrk_(const char* uplo, const char* trans, const int& n, const int& k, const double& alpha,
            const double* a, const int& lda, const double& beta, double* c, const int& ldc,
            std::size_t = 1, std::size_t = 1);
void sgemm_(const char* transa, const char* transb, const int& m, const int& n, const int& k,
            const float& alpha, const float* a, const int& lda, const float* b, const int& ldb,
            const float& beta, float* c, const int& ldc, std::size_t = 1, std::size_t = 1);
void ssyrk_(const char* uplo, const char* trans, const int& n, const int& k, const float& alpha,
            const float* a, const int& lda, const float& beta, float* c, const int& ldc,
            std::size_t = 1, std::size_t = 1);
void dtrsm_(const char* side, const char* uplo, const char* trans, const char* diag, const int& m,
            const int& n, const double& alpha, const double* a, const int& lda, double* b,
            const int& ldb, std::size_t = 1, std::size_t = 1, std::size_t = 1, std::size_t = 1);

void dpotrf_(const char* uplo, const int& n, double* a, const int& lda, int* info, std::size_t = 1);
void dsyevd_(const char* jobz, const char* uplo, const int& n, double* a, const int& lda, double* w,
             double* work, const int& lwork, int* iwork, const int& liwork, int* info,
             std::size_t = 1, std::size_t = 1);
void dgeqrf_(const int& m, const int& n, double* a, const int& lda, double* tau, double* work,
             const int& lwork, int* info);
void dgesvd_(const char* jobu, const char* jobvt, const int& m, const int& n, double* a,
             const int& lda, double* s, double* u, const int& ldu, double* vt, const int& ldvt,
             double* work, const int& lwork, int* info, std::size_t = 1, std::size_t = 1);

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
