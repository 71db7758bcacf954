// A CUDA module whose libraries lack a function that it calls, as when cuSOLVER is newer than the
// cuBLAS beside it.
extern "C" const void* function_of_a_newer_cublas();

extern "C" [[gnu::visibility("default")]] const void* glmsweep_cuda_module() {
  return function_of_a_newer_cublas();
}
