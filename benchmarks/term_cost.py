"""Times each of the default's sources on new terms, on one core: python -m benchmarks.term_cost PAIRS..."""

import argparse
import tempfile
import time
from pathlib import Path

import torch

from spherere.cli.common import format_table
from spherere.config import Config
from spherere.pipeline import find_sources
from spherere.storage.pairs.reader import read_table
from spherere.storage.terms import as_list, encode_terms

TERMS = 512


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="+", help="files whose terms are sampled")
    torch.set_num_threads(1)
    config = Config()
    sources, _ = find_sources(config)
    rows = [["ms a term", *(source.name.rpartition("/")[2] for source in sources)]]
    for file in parser.parse_args().pairs:
        pairs = read_table([file], config.input, labelled=False)
        terms, costs = as_list(encode_terms(pairs["subject"], pairs["object"])[0])[:TERMS], []
        with tempfile.TemporaryDirectory() as cache:
            for source in sources:
                source.vectors(["loads the model"], Path(cache), "cpu")
                start = time.process_time()
                source.vectors(terms, Path(cache), "cpu")
                costs.append(f"{1000 * (time.process_time() - start) / len(terms):.1f}")
        rows.append([file, *costs])
    print(format_table(rows))


if __name__ == "__main__":
    main()
