"""`spherere.Model`: a saved model at work in this process, with no JVM."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any, Self

import numpy as np
lazy from pyspark.sql import DataFrame

from spherere import starter
from spherere.inference.files import open_model
from spherere.inference.loaded import LoadedModel
from spherere.inference.similar import SimilarPair, similar_pairs
from spherere.inference.text import check_corpus
from spherere.method.arrays import Array
from spherere.settings import load_config
from spherere.storage.location import Location
from spherere.storage.pairs.memory import PairsLike
lazy from spherere.spark.frames import transform


class Model(LoadedModel):
    """Pairs are a list of (subject, object), or a pandas or Arrow table with such columns."""

    @classmethod
    def load(
        cls, url: str | os.PathLike[str] | None = None, *, settings: Mapping[str, Any] | None = None
    ) -> Self:
        """`url` is a model's folder, or its run's; without one, the starter model.

        `settings` may change what training has not fixed. A model that was trained with a corpus needs
        `corpus.files` among them, and reads those files in each call.
        """
        with ExitStack() as stack:
            if url is None:
                files = stack.enter_context(starter.starter_model(load_config(settings=settings).job))
            else:
                files = open_model(Location.of(url))
            config = load_config(settings=settings, base=files.config)
            check_corpus(files, config)
            return cls(files, config)

    def predict(self, pairs: PairsLike) -> list[str]:
        return [self.relations[number] for answers in self.answers(pairs) for number in answers.relations]

    def predict_proba(self, pairs: PairsLike) -> Array:
        """(n, relations) calibrated probabilities."""
        none = np.empty((0, len(self.relations)), np.float32)
        return np.concatenate([none, *(answers.probabilities for answers in self.answers(pairs))])

    def embed(self, pairs: PairsLike) -> Array:
        """(n, d_r) SphereRE vectors of unit length."""
        none = np.empty((0, self.config.skipgram.dimension), np.float32)
        return np.concatenate([none, *(answers.vectors for answers in self.answers(pairs, embedded=True))])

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
        frame: DataFrame,
        *,
        subject: str = "subject",
        object: str = "object",
        scratch: str | None = None,
    ) -> DataFrame:
        """`frame` with the predictions' columns added, computed lazily in its own Spark session.

        It is read once now, for a sample that shows what kind of collection it is.
        Spark sends the model to the executors. With `scratch`, a shared folder, they read it and the
        term vectors from there, and need neither the hub nor the vector file.
        """
        return transform(self, frame, subject, object, scratch)
