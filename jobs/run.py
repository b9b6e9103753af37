"""spark-submit jobs/run.py takes the options of `spherere run`."""

import sys

from spherere.cli import main

if __name__ == "__main__":
    sys.exit(main(["run", *sys.argv[1:]]))
