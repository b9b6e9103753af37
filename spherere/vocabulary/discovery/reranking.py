"""The stages that fine-tune the reranker, and ask it about hidden concepts and new terms."""

from collections.abc import Sequence

import numpy as np

from spherere.stages.task import Task, stage
from spherere.storage.artifact import Stored
from spherere.terms.sources import Source
from spherere.terms.sources.model_folder import checked_folder
from spherere.vocabulary.discovery.catalogue import Catalogue
from spherere.vocabulary.discovery.lists import Scored
from spherere.vocabulary.discovery.reranker import Opinions, Reranker, RerankerWeights, Shortlists
from spherere.vocabulary.discovery.stages import joined_scores, own_share

_KEPT_OUT, _MOST_KEPT_OUT = 7, 400  # one concept in so many shows how far the encoder is to be trusted


def _reranker(task: Task, source: Source, catalogue: Stored[Catalogue]) -> Reranker:
    with checked_folder(source, task.cache) as folder:
        return Reranker(folder, source.name, catalogue.load(), task.device)


def _split(held_out: Sequence[Stored[Scored]], catalogue: Stored[Catalogue]) -> tuple[Shortlists, Shortlists]:
    """The rehearsed lists to train on, and the others."""
    lists = Shortlists.among(joined_scores(held_out))
    concepts = np.unique(owners := catalogue.load().owners[lists.terms])
    kept_out = np.isin(owners, concepts[:: max(_KEPT_OUT, len(concepts) // _MOST_KEPT_OUT)])
    return lists.take(~kept_out), lists.take(kept_out)


@stage("Checking the reranker")
def check_reranker(task: Task, source: Source, catalogue: Stored[Catalogue]) -> None:
    _reranker(task, source, catalogue)


@stage("Fine-tuning the reranker", threaded=True)
def train_reranker(
    task: Task, source: Source, catalogue: Stored[Catalogue], held_out: Sequence[Stored[Scored]], seed: int
) -> Stored[RerankerWeights] | None:
    weights = _reranker(task, source, catalogue).fine_tune(
        _split(held_out, catalogue)[0], seed, task.training()
    )
    return None if task.collective.rank else task.save(weights)


@stage("Reranking the likeliest parents")
def rerank(
    task: Task,
    places: Stored[Scored],
    source: Source,
    catalogue: Stored[Catalogue],
    weights: Stored[RerankerWeights],
    held_out: Sequence[Stored[Scored]],
) -> tuple[Stored[Opinions], Stored[Opinions]]:
    """Of one block of new terms, and of this task's share of the hidden concepts."""
    reranker, (_, hidden) = _reranker(task, source, catalogue), _split(held_out, catalogue)
    reranker.load(weights.load())
    own = hidden.take(own_share(task, np.arange(len(hidden.terms))))
    return task.save(reranker.opinions(Shortlists.among(places.load()))), task.save(
        reranker.opinions(own), "hidden"
    )
