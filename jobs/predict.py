"""spark-submit jobs/predict.py takes the options of `spherere predict`."""

import sys

from spherere.cli import main

if __name__ == "__main__":
    sys.exit(main(["predict", *sys.argv[1:]]))
