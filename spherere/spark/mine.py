"""`mine`: the order of its stages."""

from typing import Any

from spherere.config import Config
from spherere.corpus.pieces import Text, text_pieces
from spherere.corpus.scan import scan
from spherere.mining.phrases import PhrasesBySpelling, count_phrases, sum_phrases
from spherere.mining.ranking import shortlist
from spherere.mining.tables import write_sheets
from spherere.mining.vectors import learn_vectors
from spherere.stages.runner import Runner
from spherere.storage.output import MINED_SHEETS, MINED_VECTORS


def mine(runner: Runner, text: Text, config: Config) -> dict[str, Any]:
    pieces, settings = text_pieces(runner, text), config.mining
    summed = runner.reduce(sum_phrases, PhrasesBySpelling(runner.each(count_phrases, pieces, text.language)))
    candidates, asked = runner.one(shortlist, summed, text.language, settings.terms, settings.min_count)
    statistics = scan(runner, pieces, asked, 1)
    folder, terms, sizes = runner.one(write_sheets, candidates, statistics, settings)
    files = {name: folder / name for name in MINED_SHEETS}
    if settings.dimension:
        files[MINED_VECTORS] = learn_vectors(
            runner, pieces, terms, text.language, settings.dimension, config.workers, config.seed
        )
    metrics = {"files": len(text.files), "words": statistics.words, **sizes, "stages": runner.spent()}
    files["metrics.json"] = runner.folder("summary", "") / "metrics.json"
    files["metrics.json"].write_json(metrics)
    runner.output.publish(files, {"job": "mine", "inputs": {}})
    runner.output.prune(runner.used)
    return metrics
