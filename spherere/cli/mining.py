"""`spherere mine`."""

import argparse
import shlex

from spherere import pipeline
from spherere.cli.common import config_from
from spherere.errors import counted
from spherere.storage.location import Location


def mine(options: argparse.Namespace) -> None:
    config, output = config_from(options), Location.of(options.output)
    metrics = pipeline.mine(options.output, config, master=options.master)
    found = ", ".join(counted(metrics[f"{name}s"], name) for name in ("term", "definition", "pair"))
    print(f"{found}, from {counted(metrics['words'], 'word')}: see {output}")
    corpus = [str(Location.of(name)) for name in config.corpus.files]
    command = ["spherere", "discover", "--terms", str(output / "terms.tsv"), "--corpus", *corpus]
    print(f"To draft a thesaurus: {shlex.join(command)} --output DIR")
