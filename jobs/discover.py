"""spark-submit jobs/discover.py takes the options of `spherere discover`."""

import sys

from spherere.cli import main

if __name__ == "__main__":
    sys.exit(main(["discover", *sys.argv[1:]]))
