"""A model's corpus: whether it needs one, and what that says of the pairs that it is asked."""

import itertools

import numpy as np
import pyarrow as pa

from spherere.config import Config
from spherere.corpus.counts import Evidence, Query, check_terms
from spherere.corpus.matching import Matcher
from spherere.corpus.patterns import PatternSpace, meetings_in
from spherere.corpus.pieces import Text, batches_of
from spherere.corpus.reading import read_passages
from spherere.corpus.scan import scan_batches
from spherere.errors import InputError
from spherere.inference.files import ModelFiles
from spherere.method.arrays import rank_in_group
from spherere.storage.terms import as_list, encode_terms
from spherere.terms.table import Block


def check_corpus(model: ModelFiles, config: Config) -> None:
    if model.has(PatternSpace) and not config.corpus.files:
        names = ", ".join(model.part(PatternSpace).load().corpus[:])
        raise InputError(
            f"The model reads a corpus: it was trained with {names}. "
            "Give that, or text like it, with --corpus or the setting corpus.files."
        )
    if config.corpus.files and not model.has(PatternSpace):
        raise InputError("--corpus: the model was trained without one. Train a model with `run --corpus`.")


def scanned_here(model: ModelFiles, config: Config, pairs: pa.Table) -> Evidence | None:
    """Reads the whole corpus, in this process."""
    if not model.has(PatternSpace):
        return None
    check_corpus(model, config)
    text = Text.named(config.corpus, config.input)
    space = model.part(PatternSpace).load()
    texts, keys, subjects, objects = encode_terms(pairs["subject"], pairs["object"], config.input)
    check_terms(len(keys))
    query = Query.of_terms(keys, as_list(texts), space.language[0], len(pairs))
    query.want(keys, subjects, objects)
    passages = (read_passages(file.location, text.fields, text.encoding) for file in text.files)
    batches = batches_of(itertools.chain.from_iterable(passages))
    found, words = scan_batches(batches, query, Matcher(query.forms), config.corpus.quotes)
    return Evidence(keys, [found], words, config.corpus.quotes, space)


def with_quotes(answers: pa.Table, block: Block) -> pa.Table:
    """With how often each pair's terms meet, and the best sentences in which they do."""
    if not (text := block.text):
        return answers
    numbers = text.numbers(block.keys)
    x, y = numbers[block.subjects], np.where(block.subjects == block.objects, -1, numbers[block.objects])
    meetings = meetings_in(text.patterns(x, y)).astype(np.int64)
    rows, _, quotes = text.quotes(x, y)
    best = np.flatnonzero(rank_in_group(rows, np.arange(len(rows))) < text.most_quotes)
    starts = np.searchsorted(rows[best], np.arange(len(block) + 1)).astype(np.int32)
    sentences = pa.ListArray.from_arrays(starts, quotes.sentences.strings.take(best).cast(pa.string()))
    return answers.append_column("meetings", pa.array(meetings)).append_column("sentences", sentences)
