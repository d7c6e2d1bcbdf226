"""`python3 -m aicsim.tbe SCRIPT` runs a script with the vendor-named modules in place."""

import argparse
import os
import runpy
import sys

from aicsim.errors import InputError, KernelError
from aicsim.tbe import TbeError, install
from aicsim.tbe.target import DEFAULT_CHIP, Target, building_for


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m aicsim.tbe", description=__doc__)
    parser.add_argument("--chip", default=DEFAULT_CHIP, help="a built-in chip or a chip file")
    parser.add_argument("script")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if not os.path.isfile(options.script):
        parser.error(f"there is no file {options.script}")
    install()
    sys.argv = [options.script, *options.arguments]
    folder = os.path.dirname(os.path.abspath(options.script))
    sys.path += [folder, os.path.dirname(folder)]
    try:
        with building_for(Target(options.chip)):
            runpy.run_path(options.script, run_name="__main__")
    except (TbeError, InputError, KernelError) as error:
        print(error, file=sys.stderr)
        return 1 if isinstance(error, KernelError) else 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
