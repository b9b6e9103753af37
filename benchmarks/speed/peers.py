"""What a user could assemble from libraries, each with its best ordinary settings."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks import measure
from benchmarks.inputs import term_vectors
from spherere.components.sphere import SkipGram
from spherere.method.arrays import Array, unit
from spherere.method.projection import moments, projection_features, solve_projection
from spherere.spark.session import LOOPBACK
from spherere.stages.cores import local_cores
from spherere.storage.cache import cache_folder
from spherere.storage.pairs import read_table
from spherere.storage.settings import Input
from spherere.storage.terms import encode_terms
from spherere.terms import TermSettings
from spherere.terms.sources import (
    resolve_source,
)


class Materialised(NamedTuple):
    """Training pairs and then other pairs, as the paper's script would hold them."""

    vectors: Array
    subjects: Array
    objects: Array
    relations: Array  # -1 where a pair has no label
    taught: int
    projections: Array

    def features(self) -> Array:
        return projection_features(self.projections, self.vectors[self.subjects], self.vectors[self.objects])


def materialise(train: Path, pairs: Path, vector_file: Path) -> Materialised:
    taught = len(read_table([str(train)], Input(), labelled=True))
    table = read_table([str(train), str(pairs)], Input(), labelled=False)
    terms, _, subjects, objects = encode_terms(table["subject"], table["object"])
    cache = cache_folder(None)
    vectors = term_vectors(resolve_source(str(vector_file), TermSettings(), cache), terms.to_pylist(), cache)
    vectors = unit(vectors - vectors.mean(axis=0))
    relations = table["relation"].combine_chunks().dictionary_encode().indices.fill_null(-1).to_numpy()
    groups = [np.flatnonzero(relations[:taught] == relation) for relation in range(relations.max() + 1)]
    projections = [
        solve_projection(moments(vectors[subjects[rows]], vectors[objects[rows]]), 1) for rows in groups
    ]
    return Materialised(vectors, subjects, objects, relations.astype(int), taught, np.stack(projections))


def network(**settings: Any) -> Any:
    from sklearn.neural_network import MLPClassifier

    return MLPClassifier((300,), early_stopping=True, random_state=0, **settings)


def gensim_vectors(walks: Array, settings: SkipGram) -> tuple[float, Array]:
    """Training alone is timed, not the corpus file or the scan of the vocabulary."""
    from gensim.models import Word2Vec
    from threadpoolctl import threadpool_limits

    model = Word2Vec(
        vector_size=settings.dimension,
        window=settings.window,
        negative=settings.negatives,
        alpha=settings.rate,
        sg=1,
        sample=0,
        min_count=1,
        workers=local_cores(),
    )
    with tempfile.NamedTemporaryFile() as corpus, threadpool_limits(1, "blas"):
        np.savetxt(corpus.name, walks, "%d")
        model.build_vocab(corpus_file=corpus.name)
        seconds, _ = measure.timed(
            lambda: model.train(corpus_file=corpus.name, total_words=walks.size, epochs=settings.epochs)
        )
    return seconds, model.wv[[str(pair) for pair in range(len(walks))]]


def spark_session() -> Any:
    from pyspark.sql import SparkSession

    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP=LOOPBACK)
    settings = {
        "spark.master": f"local[{local_cores()}]",
        "spark.driver.memory": "2g",
        "spark.log.level": "ERROR",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.config(map=settings).getOrCreate()
