// Loads the parts of glmsweep that need libraries which a machine may lack.
#pragma once

#include <string>

namespace glmsweep::detail {

/// For "CUDA": what glmsweep_cuda_module() returns, from libglmsweep_cuda.so beside the library or
/// from the file named by GLMSWEEP_CUDA_MODULE. If it cannot be loaded, throws a DeviceError that
/// ends with `advice`.
const void* load_any_module(const std::string& name, const char* advice);

/// A Module starts with its version.
template <class Module>
const Module& load_module(const std::string& name, const char* advice) {
  return *static_cast<const Module*>(load_any_module(name, advice));
}

}  // namespace glmsweep::detail
