"""A saved model at work in this process: a user's own, or one of Spark's workers."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from spherere.components.mixture import Estimate
from spherere.components.mixture.predictor import SAMPLE_PAIRS, in_sample
from spherere.config import Config
from spherere.corpus.counts import Evidence
from spherere.inference.answers import Answers, answer_fields, answer_table
from spherere.inference.files import ModelFiles
from spherere.inference.pinning import held_open
from spherere.inference.predictor import Predictor
from spherere.inference.remembered import Remembered
from spherere.inference.sharing import described_together
from spherere.inference.text import scanned_here, with_quotes
from spherere.method.arrays import Array, pair_keys
from spherere.stages.device import choose_device
from spherere.storage.cache import cache_folder
from spherere.storage.pairs.memory import PairsLike, as_table
from spherere.storage.predictions import side_by_side
from spherere.storage.shards import Arrays, Shards
from spherere.storage.terms import Texts, as_list, encode_terms, find
from spherere.terms.mirrored import Mirrored
from spherere.terms.sources import Source
from spherere.terms.table import Block


class LoadedModel:
    def __init__(
        self,
        files: ModelFiles,
        config: Config,
        sources: Sequence[Source] | None = None,
        device: str | None = None,
        shared: Path | None = None,
    ) -> None:
        """`shared` is a local folder in which several processes tell each other of new terms."""
        self.files, self.config, self._given_sources = held_open(files.with_settings(config)), config, sources
        device = device or choose_device(config.job.device, [], True, 0)
        self.predictor = Predictor(self.files, device, config.job.memory_mb)
        self._remembered, self._shared = Remembered(), shared

    @property
    def relations(self) -> tuple[str, ...]:
        """The labels, in the order of `predict_proba`'s columns."""
        return self.files.labels.relations

    @cached_property
    def sources(self) -> Sequence[Source]:
        """Found only when a new term needs them."""
        return self._given_sources or self.files.find_sources(self.config)

    def classify(self, pairs: PairsLike) -> pa.Table:
        """The columns of a job's predictions, from `subject` on."""
        table = as_table(pairs, self.config.input, labelled=False).select(["subject", "object"])
        answered = [
            with_quotes(answer_table(answers, self.relations), block)
            for block, answers in self._answered(table)
        ]
        none = pa.schema(answer_fields(self.relations)).empty_table()
        return side_by_side(table, pa.concat_tables(answered or [none]))

    def answers(self, pairs: PairsLike, embedded: bool = False) -> Iterator[Answers]:
        table = as_table(pairs, self.config.input, labelled=False)
        return (answers for _, answers in self._answered(table, embedded))

    def _answered(self, table: pa.Table, embedded: bool = False) -> Iterator[tuple[Block, Answers]]:
        text = scanned_here(self.files, self.config, table)
        estimate, mirrored = self._estimate(table, text), None
        if not estimate and len(table) > self.config.job.block_pairs:
            mirrored = Mirrored.among(*self._keys(table))
        for block in self._blocks(table, text):
            yield block, self.predictor.answer(block, estimate, mirrored, embedded=embedded)

    def _keys(self, table: pa.Table) -> tuple[Array, Array]:
        _, keys, subjects, objects = encode_terms(table["subject"], table["object"], self.config.input)
        return keys[subjects], keys[objects]

    def estimate(self, pairs: PairsLike) -> Estimate:
        """What kind of collection the pairs are, as a value for the setting `mixture.estimate`."""
        table = as_table(pairs, self.config.input, labelled=False)
        return self._estimate(table, scanned_here(self.files, self.config, table))

    def _estimate(self, table: pa.Table, text: Evidence | None) -> Estimate:
        if self.config.mixture.estimate is not None or not self.predictor.mixture:
            return self.config.mixture.estimate or ()
        if len(table) > SAMPLE_PAIRS:
            table = table.filter(in_sample(pair_keys(*self._keys(table)), len(table)))
        samples = (
            self.predictor.samples(block, np.arange(len(block))) for block in self._blocks(table, text)
        )
        return self.predictor.estimate([sample for own in samples for sample in own])

    def blocks(self, pairs: PairsLike, *, with_text: bool = True) -> Iterator[Block]:
        """The pairs with their terms described, as the job's blocks are."""
        table = as_table(pairs, self.config.input, labelled=False)
        return self._blocks(table, scanned_here(self.files, self.config, table) if with_text else None)

    def _blocks(self, table: pa.Table, text: Evidence | None) -> Iterator[Block]:
        for start in range(0, len(table), self.config.job.block_pairs):
            part = table.slice(start, self.config.job.block_pairs)
            texts, keys, subjects, objects = encode_terms(part["subject"], part["object"], self.config.input)
            yield Block(*self._described(texts, keys), Texts(texts), keys, subjects, objects, text)

    def _described(self, texts: pa.Array, keys: Array) -> tuple[Shards, Array]:
        """A table that holds the terms, and their rows in it."""
        known, met = self.predictor.known_terms, self._remembered
        rows = find(self.predictor.lexicon.known.keys, keys)
        new = np.flatnonzero(rows < 0)
        if len(fresh := new[met.rows(keys[new]) < 0]):
            terms = keys[fresh], as_list(texts.take(fresh))
            if self._shared:
                met = met.plus(described_together(self._shared, self._look_up, known.shard(0), *terms))
            else:
                met = met.plus(self._look_up(*terms))
            self._remembered = met.within(self.config.job.memory_mb)
        rows[new] = len(known) + met.rows(keys[new])
        return known + met.table, rows

    def _look_up(self, keys: Array, texts: Sequence[str]) -> Arrays:
        cache, predictor = cache_folder(self.config.job.cache), self.predictor
        return predictor.lexicon.look_up(keys, texts, self.sources, cache, predictor.device).arrays()
