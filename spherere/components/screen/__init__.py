"""The screen: a very small network that dismisses plainly unrelated pairs early."""

from collections.abc import Mapping
from dataclasses import dataclass

from spherere.method.arrays import Array
from spherere.method.screen import Trial
from spherere.storage.artifact import Artifact


@dataclass(frozen=True)
class ScreenWeights(Artifact):
    PART = "screen"

    network: Mapping[str, Array]
    trial: Trial
