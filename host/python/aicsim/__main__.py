"""`python3 -m aicsim` is the command `aicsim`, with this interpreter's packages."""

import os
import signal
import sys

from aicsim import _core

if __name__ == "__main__":
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_core.main([os.fsencode(word) for word in sys.argv[1:]]))
