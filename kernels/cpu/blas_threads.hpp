// Lets many threads call the BLAS at once, each call running on its caller's thread alone.
#pragma once

namespace glmsweep::detail {

/// Keeps a BLAS that has a pool of threads serial. Calls nest, from any thread, and the last
/// release restores the program's own setting.
void hold_blas_serial();
void release_blas_serial() noexcept;

/// Under `ulimit -v` or `-d`, has OpenBLAS map buffers for up to this many callers, before the data
/// takes the room. Throws DeviceError if not even one fits.
void reserve_blas_buffers(int callers);

/// Held during each BLAS call.
///
/// OpenBLAS lends each caller a buffer from a table of fixed size, and maps a new buffer when all
/// are in use. If the table is full or the mapping fails, it ends the process or retries for ever.
/// So a caller waits here until neither can happen.
class BlasTurn {
 public:
  BlasTurn();
  BlasTurn(const BlasTurn&) = delete;
  BlasTurn& operator=(const BlasTurn&) = delete;
  ~BlasTurn();

 private:
  /// This thread's own setting for MKL.
  int mkl_threads_ = 0;
};

/// How many threads may be inside the BLAS at once.
int max_blas_callers();

}  // namespace glmsweep::detail
