"""spark-submit jobs/mine.py takes the options of `spherere mine`."""

import sys

from spherere.cli import main

if __name__ == "__main__":
    sys.exit(main(["mine", *sys.argv[1:]]))
