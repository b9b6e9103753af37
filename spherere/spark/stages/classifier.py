"""Algorithm 2's classifier, and the calibration and decision rule that follow it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spherere.config import Classifier
from spherere.evaluation.scores import confusion_matrix, score_relations
from spherere.inference.lexicon import Lexicon
from spherere.method.arrays import Array
from spherere.method.classifier import classifier_features
from spherere.method.decision import SHIFTS, blend, choose, fit_blend, fit_margin, unsure_rows
from spherere.method.inputs import Inputs
from spherere.method.network import as_weights, log_probabilities, to_float32
from spherere.spark.runner import Stats
from spherere.spark.stages.labelled import Labelled
from spherere.spark.task import Task
from spherere.storage.location import Location
from spherere.storage.shards import Shards
from spherere.storage.terms import Texts, pack
from spherere.training.network import Examples, train_network

_FUSION_START = (0.35, 0.65)  # the classifier's weight and the encoder's, before held-out pairs speak


@dataclass(frozen=True)
class ClassifierData:
    labelled: Labelled
    lexicon: Lexicon
    priors: Location
    vectors: Shards
    settings: Classifier

    @cached_property
    def _priors(self) -> dict[str, Array]:
        return self.priors.read_arrays()

    def features(self, rows: Array) -> tuple[Array, Array | None]:
        blocks = len(self.vectors.files)
        starts = np.cumsum([0, *self.vectors.sizes])  # rows were dealt to the blocks in turn
        vectors = to_float32(self.vectors.take(starts[rows % blocks] + rows // blocks)["vectors"])
        return classifier_features(
            self.settings, self._priors["log_prior"][rows], vectors, self._priors["known"][rows]
        )

    def examples(self) -> Examples:
        labelled = self.labelled
        return Examples(
            self.lexicon.arrays["node_vectors"],
            labelled["subjects"],
            labelled["objects"],
            labelled["relations"],
            self.features,
        )


def train_classifier(task: Task, data: ClassifierData, projections: Location, seed: int) -> Stats:
    weights, stats = train_network(
        data.examples(),
        data.labelled.taught,
        projections.read_arrays()["projections"],
        data.settings,
        seed,
        task.training(),
    )
    if task.collective.rank == 0:
        task.output.write_arrays(weights)
    return stats


def calibrate(task: Task, data: ClassifierData, classifier: Location, fit: bool) -> Stats:
    """The classifier's calibration, and its calibrated beliefs about the held-out pairs."""
    examples, rows = data.examples(), np.flatnonzero(data.labelled["held_out"])
    dense, offset = data.features(rows)
    inputs = Inputs(examples.term_vectors, examples.subjects[rows], examples.objects[rows], dense)
    raw = log_probabilities(as_weights(classifier.read_arrays(), task.device), inputs, offset)
    used = slice(None if fit else 0)
    coefficients = fit_blend([raw[used]], examples.relations[rows][used], [1])
    task.output.write_arrays(
        {"calibration": coefficients, "rows": rows, "beliefs": blend(coefficients, [raw])}
    )
    return {"pairs": len(rows)}


def fit_decision(
    task: Task,
    labelled: Labelled,
    calibration: Location,
    opinions: Shards | None,
    sure_above: float,
    relations: tuple[str, ...],
    unrelated: int | None,
    fit: bool,
) -> Stats:
    """Fuse the encoder's `opinions` of the held-out pairs, then set the unrelated class's margin."""
    held = calibration.read_arrays()
    beliefs, gold = held["beliefs"].copy(), labelled["relations"][held["rows"]]
    decision = {"calibration": held["calibration"], "margins": np.zeros(len(SHIFTS))}
    stats: Stats = {}

    def scores(log_probabilities: Array, margin: float = 0) -> Stats:
        confusion = confusion_matrix(gold, choose(log_probabilities, unrelated, margin), len(relations))
        loss = -float(log_probabilities[np.arange(len(gold)), gold].mean()) if len(gold) else 0
        return {"pairs": len(gold), "log_loss": loss, **score_relations(confusion, relations, unrelated)}

    if opinions is not None:
        stats["without_encoder"] = scores(beliefs)
        unsure = unsure_rows(beliefs, sure_above)
        experts = [beliefs[unsure], opinions.column("opinions")]
        decision["fusion"] = fit_blend(experts, gold[unsure], _FUSION_START)
        beliefs[unsure] = blend(decision["fusion"], experts)
    if unrelated is not None:
        training = labelled["relations"][labelled.training]
        decision["unrelated_share"] = np.array(np.mean(training == unrelated))
        if fit and len(gold):
            decision["margins"] = np.array([fit_margin(beliefs, gold, unrelated, shift) for shift in SHIFTS])
    task.output.write_arrays(decision)
    margin = float(np.interp(0, SHIFTS, decision["margins"]))
    return stats | {"held_out": scores(beliefs, margin), "margin": margin}


def keep_pairs(task: Task, labelled: Labelled, priors: Location) -> None:
    """The training pairs and their held-out priors, for `similar`, `discover`, `export` and the report."""
    rows = labelled.training
    task.output.write_arrays({
        **{name: labelled[name][rows] for name in ("subjects", "objects", "relations")},
        "log_prior": priors.read_arrays()["informed"][rows].astype(np.float16),
        **pack("texts", Texts(labelled.arrays).strings),
    })  # fmt: skip
