# For machines without root: `conda env create -f environment.yml && conda activate glmsweep`.
# conda-forge has no libcsv, so CMake fetches its one source file with git.
# For the GPU back end, use the machine's CUDA toolkit or uncomment the last three lines.
name: glmsweep
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc_linux-64>=12
  - gxx_linux-64>=12
  - gfortran_linux-64>=12 # with pkg-config, only for ./dev package
  - pkg-config
  - sysroot_linux-64>=2.28 # for libmvec, glibc's vector exp and log
  - cmake>=3.22
  - ninja
  - git
  - python>=3.10
  - openblas
  - eigen
  - fast_float
  - fmt
  - cli11
  - nlohmann_json
  - xxhash
  - minizip
  - libutf8proc
  - zlib
  - openmpi # optional
  - gtest
  - gmock
  # - cuda-nvcc>=13
  # - libcublas-dev
  # - libcusolver-dev
