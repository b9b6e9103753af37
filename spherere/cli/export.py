"""`spherere export`."""

import argparse
import logging
import re
import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from spherere.cli.common import config_from, model_from
from spherere.config import Config
from spherere.errors import InputError, counted
from spherere.storage.location import Location
from spherere.storage.output import OutputFolder
from spherere.storage.pairs import list_files, read_table
from spherere.storage.predictions import read_parquet, vector_column, write_parquet
from spherere.storage.targets import checked_target
from spherere.storage.terms import term_keys
from spherere.storage.word2vec import vector_lines
lazy from spherere.method.arrays import one_hot, unit
lazy from spherere.method.projection import projection_features
lazy from spherere.method.weights import pair_set, pair_weights
lazy from spherere.vocabulary.exporting import Request, export_skos
lazy from spherere.vocabulary.found import suggestions_table, terms_table
lazy from spherere.vocabulary.review import review_rows, write_review
lazy from spherere.vocabulary.serialising import format_of, serialised

_FEATURE_FLOATS = 2**23  # in a row group
MAX_MINIBATCH = 5000

log = logging.getLogger(__name__)


def _results(url: str, *jobs: str) -> OutputFolder:
    folder = OutputFolder(Location.of(url))
    if folder.manifest().get("job") not in jobs:
        raise InputError(f"{folder.root}: is not the output folder of {' or '.join(jobs)}.")
    return folder


def _target(options: argparse.Namespace, config: Config | None = None) -> Location:
    given = vars(options)
    urls = [url for option in ("pairs", "vocabulary", "review") for url in given.get(option) or ()]
    inputs = [file.location for file in list_files(urls)]
    named = [given.get("config"), *((*config.terms.vectors, config.terms.masked_model) if config else ())]
    return checked_target("--output", options.output, [*inputs, *map(Location.of, filter(None, named))])


def skos(options: argparse.Namespace) -> None:
    if options.base and not re.fullmatch(r"[a-zA-Z][\w+.-]*:[^\s<>\"{}|\\^`]*[/#:]", options.base):
        raise InputError(f"--base {options.base}: must be an IRI that ends in / or #.")
    if options.min_confidence is not None and not options.results:
        log.warning("--min-confidence adds nothing without --results.")
    config, target = config_from(options), _target(options)
    format_ = format_of(target.name)
    request = Request(
        list_files(options.vocabulary),
        list_files(options.review),
        _results(options.results, "discover", "run", "predict") if options.results else None,
        options.min_confidence,
        options.base,
        options.title,
        options.additions_only,
    )
    graph, notes = export_skos(request, config)
    target.write_bytes(serialised(graph, format_))
    print(*notes, sep="\n", file=sys.stderr if target.is_stdout else sys.stdout)


def review(options: argparse.Namespace) -> None:
    target = _target(options)
    if not target.name.lower().endswith((".xlsx", ".csv")):
        raise InputError(f"{target}: a review sheet's name ends in .xlsx or .csv.")
    if target.exists():
        raise InputError(
            f"{target}: exists, and may hold someone's decisions. Move it, or use another --output."
        )
    folder = _results(options.results, "discover")
    rows = review_rows(suggestions_table(folder), terms_table(folder), options.per_term)
    write_review(rows, folder.manifest()["relations"], target)
    print(
        f"{counted(len(rows), 'suggestion')} to review: "
        "write accept, reject or the right relation under `decision`, or name a `right parent`."
    )


def vectors(options: argparse.Namespace) -> None:
    """word2vec's text format. A key is subject|object, with spaces as underscores."""
    folder = _results(options.results, "run", "predict")
    parts = [folder.root / "vectors" / part.name for part in folder.prediction_parts()]
    if not parts[0].exists():
        raise InputError(f"{folder.root}: holds no vectors. Run `predict` with --write-vectors.")

    def keys(table: pa.Table) -> pa.ChunkedArray:
        escaped = (
            pc.replace_substring_regex(table[side], r"([|\\])", r"\\\1") for side in ("subject", "object")
        )
        return pc.replace_substring_regex(pc.binary_join_element_wise(*escaped, "|"), r"[\s\p{Z}]+", "_")

    # The format allows a key once, so a repeated pair keeps its first vector.
    hashes = [term_keys(keys(read_parquet(part, ["subject", "object"])).to_pylist()) for part in parts]
    first = np.zeros(sum(map(len, hashes)), bool)
    first[np.unique(np.concatenate(hashes), return_index=True)[1]] = True
    with _target(options).create() as stream:
        for part, kept in zip(
            parts, np.split(first, np.cumsum([len(each) for each in hashes])[:-1]), strict=True
        ):
            table = read_parquet(part).filter(kept)
            if part is parts[0]:
                stream.write(f"{first.sum()} {table['vector'].type.list_size}\n".encode())
            stream.write(vector_lines(keys(table), table["vector"]))


def features(options: argparse.Namespace) -> None:
    model = model_from(options)
    table, projections = (
        read_table(options.pairs, model.config.input, labelled=False),
        model.predictor.frame.projections,
    )
    schema = pa.schema(
        {
            "subject": pa.string(),
            "object": pa.string(),
            "features": pa.list_(pa.float32(), projections[:, 0].size),
        }
    )
    with _target(options, model.config).create() as stream, pq.ParquetWriter(stream, schema) as writer:
        start = 0
        for block in model.blocks(table, with_text=False):
            for rows, (terms, subjects, objects) in block.batches(
                max(_FEATURE_FLOATS // projections[:, 0].size, 1)
            ):
                spelled = table.slice(start + rows[0], len(rows))
                values = projection_features(
                    projections, unit(terms.read("vectors")[subjects]), unit(terms.read("vectors")[objects])
                )
                writer.write_table(
                    pa.table([spelled["subject"], spelled["object"], vector_column(values)], schema=schema)
                )
            start += len(block)


def weights(options: argparse.Namespace) -> None:
    """Table 1 among a minibatch. A pair with a label counts as labelled."""
    model = model_from(options)
    table = read_table(options.pairs, model.config.input, labelled=False)
    if len(table) > MAX_MINIBATCH:
        raise InputError(
            f"A minibatch has at most {MAX_MINIBATCH:,} pairs, since its weights grow with the square; "
            f"this has {len(table):,}."
        )
    blocks = list(model.blocks(table))
    probabilities = np.exp(np.concatenate([model.predictor.prior.of_block(block) for block in blocks]))
    gold = model.files.labels.numbers(table["relation"])
    gold[gold >= probabilities.shape[1]] = -1  # the weights know only the relations that training had
    probabilities[gold >= 0] = one_hot(gold[gold >= 0], probabilities.shape[1])
    subjects = np.concatenate([block.subject_vectors(np.arange(len(block))) for block in blocks])
    pairs = pair_set(
        model.predictor.frame.projections, subjects, np.arange(len(table)), probabilities, gold >= 0
    )
    write_parquet(
        table.select(["subject", "object"]).append_column("weights", vector_column(pair_weights(pairs))),
        _target(options, model.config),
    )
