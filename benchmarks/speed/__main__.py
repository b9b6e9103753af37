"""python -m benchmarks.speed out/large --data DIR"""

import argparse
from pathlib import Path

from benchmarks.speed import accurate, applying, encoding, fitting, kernels, reading, small, workflows
from benchmarks.speed.bench import Bench
from spherere.cli.common import format_table

GROUPS = {
    "skipgram": kernels.skipgram_rows,
    "walks": kernels.walk_rows,
    "classifier": fitting.classifier_rows,
    "run": fitting.run_rows,
    "workers": fitting.worker_rows,
    "encoding": encoding.encoding_rows,
    "predict": applying.predict_rows,
    "predict-default": applying.default_rows,
    "accurate": accurate.accurate_rows,
    "vectors": reading.vector_rows,
    "small": small.small_rows,
    "discover": workflows.discovery_rows,
    "text": workflows.text_rows,
    "starter": workflows.starter_rows,
}
HEADER = ("work", "peer", "remark", "seconds", "peer's", "ratio", "GB", "peer's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for inputs and results; the inputs are kept for next time")
    parser.add_argument("--data", type=Path, required=True, help="as for `spherere benchmark`")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--shrink", type=int, default=1, help="divide the large inputs by this")
    options = parser.parse_args()
    bench = Bench(options.folder.absolute(), options.data.absolute(), options.shrink)
    for group in options.groups:
        print(
            format_table([HEADER, *(row.cells() for row in GROUPS[group](bench))], left=3),
            end="\n\n",
            flush=True,
        )


if __name__ == "__main__":
    main()
