#!/usr/bin/env bash
# Builds a wheel from the last commit's git URL, and uses it in a new environment elsewhere.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
url=git+file://$(git -C "$here" rev-parse --show-toplevel)@$(git -C "$here" rev-parse HEAD)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH

python3 -m venv environment
# Where ccache has the objects of a release build, the same paths and flags let this one take them.
# The compiler's name must be the same too, and scikit-build-core would choose g++.
export CXX=${CXX:-c++}
settings="GLMSWEEP_CUDA=OFF;GLMSWEEP_WERROR=${GLMSWEEP_WERROR:-OFF}"
CMAKE_CXX_COMPILER_LAUNCHER=$(command -v ccache || true) TMPDIR=$scratch CCACHE_BASEDIR=$scratch \
  SKBUILD_BUILD_DIR=build/release SKBUILD_CMAKE_DEFINE=$settings environment/bin/pip wheel -q --no-deps "$url"
environment/bin/pip install -q --no-compile glmsweep-*-cp310-abi3-*.whl
environment/bin/python - <<'END'
import importlib.metadata

import glmsweep

assert glmsweep.__version__ == importlib.metadata.version("glmsweep")
assert {"py.typed", "_engine.pyi"} <= {file.name for file in importlib.metadata.files("glmsweep")}
line = glmsweep.SweepRegressor(lambdas=0, cv=2).fit([[1], [2], [3], [4]], [3, 5, 7, 9])
assert abs(line.predict([[10]])[0] - 21) < 1e-9
END
echo "the wheel works"
