"""The systems that the two papers compare with, as we read their descriptions. The product uses none."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from spherere.benchmark.systems import counting, on_paths, on_vectors
from spherere.benchmark.systems.problem import TextProblem
from spherere.method.arrays import Array


class System(NamedTuple):
    predict: Callable[[TextProblem], Array]
    cited_as: str  # in `evaluation.published.F1`, which also says on which sets it was run


SYSTEMS = {
    "NPB": System(partial(on_paths.classify, terms=False), "NPB †"),
    "NPB+Aug": System(partial(on_paths.classify, terms=False, augmented=True), "NPB+Aug †"),
    "LexNET": System(on_paths.lexnet, "LexNET †"),
    "LexNET_h": System(partial(on_paths.classify, hidden=True), "LexNET, hidden layer †"),
    "LexNET+Aug": System(partial(on_paths.classify, augmented=True), "LexNET+Aug †"),
    "STM": System(on_vectors.stm, "STM"),
    "GHHH": System(on_vectors.ghhh, "GHHH"),
    "CGSRC": System(on_vectors.cgsrc, "CGSRC"),
    "Mach5": System(counting.mach5, "Mach5 †"),
    "ROOT18": System(counting.root18, "ROOT18"),
}
