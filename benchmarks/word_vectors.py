"""Trains `mine`'s vectors beside gensim's FastText on one core, and scores each by a classifier on pairs.

python -m benchmarks.word_vectors TEXT_FILE SET_FOLDER...
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from gensim.models import FastText, KeyedVectors
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.preprocessing import scale

from benchmarks.measure import timed
from benchmarks.real_collections import read
from spherere.corpus.pieces import read_text
from spherere.method.arrays import unit
from spherere.mining import vectors
from spherere.mining.ranking import Candidates
from spherere.stages.settings import Job
from spherere.stages.task import Task
from spherere.storage.location import Location
from spherere.storage.pairs import list_files
from spherere.storage.terms import Texts

DIMENSION = 100


def cross_validated(trained: KeyedVectors, known: KeyedVectors, folder: Path) -> float:
    """Weighted F1 on the training pairs whose words are `known`, with whole subjects held out."""
    rows = [
        row
        for row in read(folder / "train.tsv").to_pylist()
        if row["subject"] in known and row["object"] in known
    ]
    subjects, objects, labels = ([row[name] for row in rows] for name in ("subject", "object", "relation"))
    centre = trained[subjects + objects].mean(axis=0)
    x, y = (unit(trained[words] - centre) for words in (subjects, objects))
    features = scale(np.column_stack([x, y, x * y, (x * y).sum(axis=1)]).astype(float))
    found = cross_val_predict(
        LogisticRegression(alpha=1000), features, labels, groups=subjects, cv=GroupKFold(4)
    )
    return f1_score(labels, found, average="weighted")


def main() -> None:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        task = Task(0, 1, Location.of(folder), Job(device="cpu"), True)
        piece, terms = (
            read_text(task, list_files(sys.argv[1:2]), (), None)[0][0],
            task.save(Candidates(Texts([]), np.zeros(0))),
        )
        words = vectors.list_words(task, piece, terms, "en")
        seconds, file = timed(lambda: vectors.train_vectors(task, [words], terms, DIMENSION, 0))
        ours = KeyedVectors.load_word2vec_format(file.url)
        text, lines = words.load().distinct[words.load().places], Path(folder, "words.txt")
        lines.write_text(
            "".join(" ".join(text[at : at + 1000]) + "\n" for at in range(0, len(text), 1000)), "utf-8"
        )
        passes, least = vectors.schedule(len(text))
        same = {"epochs": passes, "min_count": least, "sample": 1e-4, "alpha": 0.05, "bucket": 100_000}
        peer_seconds, peer = timed(
            lambda: FastText(corpus_file=str(lines), sg=1, vector_size=DIMENSION, workers=1, **same)
        )
    print(f"{len(text):,} words, {passes} passes")
    for name, taken, trained in (("ours", seconds, ours), ("gensim", peer_seconds, peer.wv)):
        scores = (
            f"{Path(each).name} {cross_validated(trained, ours, Path(each)):.3f}" for each in sys.argv[2:]
        )
        print(f"{name}: {taken:.1f} s; F1 {', '.join(scores)}", flush=True)


if __name__ == "__main__":
    main()
