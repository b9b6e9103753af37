"""`spherere.Model`: a saved model at work in this process, with no JVM."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa

from spherere.config import Config
from spherere.inference.device import choose_device
from spherere.inference.lexicon import Block, table_rows
from spherere.inference.predictor import Answers, Predictor
from spherere.inference.similar import SimilarPair, similar_pairs
from spherere.method.arrays import Array
from spherere.settings import load_config
from spherere.storage.cache import cache_folder
from spherere.storage.location import Location
from spherere.storage.model import ModelFiles, open_model
from spherere.storage.pairs.memory import PairsLike, as_table
from spherere.storage.pinning import held_open
from spherere.storage.predictions import answer_fields, answer_table, side_by_side
from spherere.storage.shards import Shards
from spherere.storage.terms import Texts, as_list, encode_terms, find, pack
from spherere.storage.vectors import Source, model_sources, vectors_by_source

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class Model:
    """Pairs are a list of (subject, object), or a pandas or Arrow table with such columns."""

    def __init__(
        self,
        files: ModelFiles,
        config: Config,
        sources: Sequence[Source] | None = None,
        device: str | None = None,
    ) -> None:
        self.files, self.config, self._given_sources = held_open(files.with_settings(config)), config, sources
        self.predictor = Predictor(
            self.files, device or choose_device(config.job.device, [], True, 0), config.job.memory_mb
        )

    @classmethod
    def load(cls, url: "str | os.PathLike[str]", *, settings: Mapping[str, Any] | None = None) -> Self:
        """`url` is a model's folder, or its run's. `settings` may change what training has not fixed."""
        files = open_model(Location.of(url))
        return cls(files, load_config(settings=settings, base=files.config))

    @property
    def relations(self) -> tuple[str, ...]:
        """The labels, in the order of `predict_proba`'s columns."""
        return self.files.relations

    def predict(self, pairs: PairsLike) -> list[str]:
        return [self.relations[number] for answers in self._answers(pairs) for number in answers.relations]

    def predict_proba(self, pairs: PairsLike) -> Array:
        """(n, relations) calibrated probabilities."""
        none = np.empty((0, len(self.relations)), np.float32)
        return np.concatenate([none, *(answers.probabilities for answers in self._answers(pairs))])

    def embed(self, pairs: PairsLike) -> Array:
        """(n, d_r) SphereRE vectors of unit length."""
        none = np.empty((0, self.config.skipgram.dimension), np.float32)
        return np.concatenate([none, *(answers.vectors for answers in self._answers(pairs, embedded=True))])

    def classify(self, pairs: PairsLike) -> pa.Table:
        """The columns of a job's predictions, from `subject` on."""
        table = as_table(pairs, self.config.input, labelled=False).select(["subject", "object"])
        none = pa.schema(answer_fields(self.relations)).empty_table()
        return side_by_side(
            table,
            pa.concat_tables(
                [none, *(answer_table(answers, self.relations) for answers in self._answers(table))]
            ),
        )

    def similar(
        self,
        subject: str,
        object: str,
        *,
        count: int = 10,
        share_terms: bool = True,
        among: PairsLike | None = None,
    ) -> list[SimilarPair]:
        """The pairs most like this one, among the training pairs and any others given."""
        others = () if among is None else self.blocks(among)
        return similar_pairs(
            self.predictor, next(self.blocks([(subject, object)])), others, count, share_terms
        )

    def transform(
        self,
        frame: "DataFrame",
        *,
        subject: str = "subject",
        object: str = "object",
        scratch: str | None = None,
    ) -> "DataFrame":
        """`frame` with the predictions' columns added, computed lazily in its own Spark session.

        Executors read the model from its URL. With `scratch`, a shared folder, they read the term
        vectors from there, and need neither the hub nor the vector file.
        """
        from spherere.spark.frames import transform

        return transform(self, frame, subject, object, scratch)

    @cached_property
    def sources(self) -> Sequence[Source]:
        """Found only when a new term needs them."""
        return self._given_sources or model_sources(self.files.sources, self.config)

    def blocks(self, pairs: PairsLike) -> Iterator[Block]:
        """The pairs with their terms described, as the job's blocks are."""
        table, lexicon = as_table(pairs, self.config.input, labelled=False), self.predictor.lexicon
        for start in range(0, len(table), self.config.job.block_pairs):
            part = table.slice(start, self.config.job.block_pairs)
            texts, keys, subjects, objects = encode_terms(part["subject"], part["object"], self.config.input)
            new, terms = (np.flatnonzero(find(lexicon.arrays["keys"], keys) < 0), self.predictor.known_terms)
            if len(new):
                cache, unknown = cache_folder(self.config.job.cache), as_list(texts.take(new))
                raw = vectors_by_source(self.sources, unknown, cache, self.predictor.device)
                terms += Shards((lexicon.describe(keys[new], raw),), (len(new),))
            yield Block(
                terms,
                table_rows(lexicon.arrays["keys"], keys[new], keys),
                Texts(pack("texts", texts)),
                keys,
                subjects,
                objects,
            )

    def _answers(self, pairs: PairsLike, embedded: bool = False) -> Iterator[Answers]:
        return (self.predictor.answer(block, embedded=embedded) for block in self.blocks(pairs))
