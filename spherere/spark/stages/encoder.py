"""Fine-tunes the pair encoder, and asks it about the held-out pairs."""

import numpy as np

from spherere.config import Encoder
from spherere.inference.encoder import load_encoder, save_encoder
from spherere.method.decision import unsure_rows
from spherere.spark.runner import Stats
from spherere.spark.stages.labelled import Labelled
from spherere.spark.task import Task
from spherere.storage.location import Location
from spherere.storage.vectors import Source
from spherere.storage.vectors.model_folder import checked_folder
from spherere.training.encoder import fine_tune, pretrained_encoder


def check_encoder(task: Task, source: Source, settings: Encoder) -> None:
    with checked_folder(source, task.cache) as folder:
        pretrained_encoder(folder, settings, relations=1, seed=0)


def train_encoder(
    task: Task, labelled: Labelled, priors: Location, source: Source, settings: Encoder, seed: int
) -> Stats:
    rows = labelled.taught
    confidence = np.exp(priors.read_arrays()["informed"][rows].max(axis=1))
    with checked_folder(source, task.cache) as folder:
        encoder = pretrained_encoder(folder, settings, labelled.relations, seed)
    stats = fine_tune(
        encoder,
        lambda row: labelled.texts(rows[row]),
        labelled["relations"][rows],
        confidence,
        settings,
        seed,
        task.training(),
    )
    if task.collective.rank == 0:
        save_encoder(encoder, task.output)
    return stats


def ask_encoder(
    task: Task, labelled: Labelled, calibration: Location, encoder: Location, settings: Encoder
) -> Stats:
    held = calibration.read_arrays()
    rows = np.array_split(held["rows"][unsure_rows(held["beliefs"], settings.sure_above)], task.blocks)[
        task.block
    ]
    opinions = load_encoder(encoder, settings.templates, task.device).log_probabilities(
        [labelled.texts(row) for row in rows], settings.sure_above
    )
    task.output.write_arrays({"opinions": opinions})
    return {"pairs": len(rows)}
