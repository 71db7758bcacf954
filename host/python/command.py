#!python
"""The wheel's `glmsweep` script. It starts the compiled command, which lies in the package."""

import importlib.util
import os
import signal
import sys

# Importing the package would load scikit-learn, which takes longer than a small fit.
package = importlib.util.find_spec("glmsweep")
if package is None or package.origin is None:
    sys.exit("error: the glmsweep package is not installed for this Python")
signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would too.
os.execv(os.path.join(os.path.dirname(package.origin), "glmsweep"), ["glmsweep", *sys.argv[1:]])
