"""`spherere score`."""

import argparse
import json

from spherere.cli.common import config_from, format_scores
from spherere.evaluation.files import score_files


def score(options: argparse.Namespace) -> None:
    config = config_from(options)
    scores = score_files(options.gold, options.predicted, options.ignore, config.input, config.unrelated)
    total = f"weighted, without {', '.join(scores['ignored'])}" if scores["ignored"] else "weighted"
    print(json.dumps(scores, indent=1, ensure_ascii=False) if options.json else format_scores(scores, total))
