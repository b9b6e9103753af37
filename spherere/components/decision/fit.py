"""Fuses the encoder's opinions of the held-out pairs, then sets the unrelated class's margin."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spherere.components.classifier.fit import Beliefs
from spherere.components.decision import DecisionRule
from spherere.components.encoder import Encoder
from spherere.components.encoder.fit import Opinions
from spherere.method.arrays import Array
from spherere.method.decision import SHIFTS, blend, choose, fit_blend, fit_margin, unsure_rows
from spherere.method.scores import Scores, confusion_matrix, score_relations
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Stored
from spherere.terms.labelled import VALIDATION, LabelledFile

_FUSION_START = (0.35, 0.65)  # the classifier's weight and the encoder's, before held-out pairs speak
_TRAINING_PAIRS = 150  # as about so many validation pairs, the calibration's start holds it back


@dataclass(frozen=True)
class EncoderVerdict:
    pairs: int  # held out, and in doubt
    gain: float  # in their mean log likelihood
    used: bool


def judge_encoder(before: Array, after: Array, gold: Array, least_gain: float | None) -> EncoderVerdict:
    """One that adds nothing would still change labels at random, and cost most of the time."""
    gain = float((after - before)[np.arange(len(gold)), gold].sum() / max(len(gold), 1))
    return EncoderVerdict(len(gold), gain, least_gain is None or not len(gold) or gain >= least_gain)


@dataclass(frozen=True)
class FittedDecision:
    rule: Stored[DecisionRule]
    margin: float
    shares: list[float]  # of the relations, under which the beliefs hold
    held_out: Scores
    without_encoder: Scores | None
    encoder: EncoderVerdict | None


@stage("Setting the decision rule")
def fit_decision(
    task: Task,
    file: LabelledFile,
    stored: Stored[Beliefs],
    opinions: Sequence[Stored[Opinions]],
    encoder: Encoder,
    calibrated: bool,
) -> FittedDecision:
    labelled, held, relations, unrelated = (
        file.pairs.load(),
        stored.load(),
        file.labels.relations,
        file.labels.unrelated,
    )
    beliefs, gold = held.calibrated.copy(), labelled.relations[held.rows]
    margins, fusion, share, without_encoder, verdict = np.zeros(len(SHIFTS)), None, None, None, None

    def scores(log_probabilities: Array, margin: float = 0) -> Scores:
        confusion = confusion_matrix(gold, choose(log_probabilities, unrelated, margin), len(relations))
        loss = -float(log_probabilities[np.arange(len(gold)), gold].mean()) if len(gold) else 0
        return {"pairs": len(gold), "log_loss": loss, **score_relations(confusion, relations, unrelated)}

    if opinions:
        without_encoder, unsure = scores(beliefs), unsure_rows(beliefs, encoder.sure_above)
        both = [beliefs[unsure], np.concatenate([each.load().log_probabilities for each in opinions])]
        weights = fit_blend(both, gold[unsure], _FUSION_START)
        fused = blend(weights, both)
        verdict = judge_encoder(beliefs[unsure], fused, gold[unsure], encoder.least_gain)
        if verdict.used:
            fusion, beliefs[unsure] = weights, fused
    validated = gold[labelled.slices[held.rows] == VALIDATION] if calibrated else gold[:0]
    shares = _believed_shares(np.array(file.relation_sizes), validated)
    if unrelated is not None:
        share = np.array(shares[unrelated])
        if calibrated and len(gold):
            margins = np.array([fit_margin(beliefs, gold, unrelated, shift) for shift in SHIFTS])
    margin = float(np.interp(0, SHIFTS, margins))
    rule = task.save(DecisionRule(held.calibration, margins, fusion, share))
    return FittedDecision(rule, margin, shares.tolist(), scores(beliefs, margin), without_encoder, verdict)


def _believed_shares(sizes: Array, validated: Array) -> Array:
    """Calibration moves the beliefs to a validation set's shares. That shift must not be made again."""
    trained = (sizes + 0.5) / (sizes + 0.5).sum()
    counts = np.bincount(validated, minlength=len(sizes)) + _TRAINING_PAIRS * trained
    return counts / counts.sum()
