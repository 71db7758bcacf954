#!python
"""The wheel's `glmsweep` script. It starts the compiled command, which lies in the package.

When that command meets a Parquet file, it starts this script again to decode it.
"""

import importlib.util
import os
import signal
import sys

# Importing the package would load scikit-learn, which takes longer than a small fit.
package = importlib.util.find_spec("glmsweep")
if package is None or package.origin is None:
    sys.exit("error: the glmsweep package is not installed for this Python")
signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would too.

if sys.argv[1:] == ["--decode-parquet"]:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Under `ulimit -v`, NumPy's threads may never start.
    sys.modules["glmsweep"] = importlib.util.module_from_spec(package)  # Its __init__ is not run.
    # pyarrow would load pandas if it could, which takes longer than all the rest.
    sys.modules["pandas"] = None  # type: ignore[assignment]
    from glmsweep import _parquet

    _parquet.serve()
else:
    os.environ["GLMSWEEP_PARQUET_DECODER"] = os.path.abspath(__file__)
    program = os.path.join(os.path.dirname(package.origin), "glmsweep")
    os.execv(program, ["glmsweep", *sys.argv[1:]])
