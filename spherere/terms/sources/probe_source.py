"""A frozen masked language model, which is asked about each term once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from spherere.method.arrays import Array
from spherere.terms import TermSettings
from spherere.terms.sources.encoder_source import EncoderSource
from spherere.terms.sources.source import Source
lazy from spherere.method.probes import Answers
lazy from spherere.terms.sources import probing


@dataclass(frozen=True)
class ProbeSource(EncoderSource):
    IS_PROBED: ClassVar[bool] = True

    prompt: str = ""

    @classmethod
    def asked(cls, name: str, settings: TermSettings, cache: Path, revision: str | None = None) -> Self:
        return replace(cls.named(name, cache, "masks", revision), prompt=settings.prompt)

    @property
    def _asking(self) -> str:
        return self.prompt

    def _encode(self, terms: Sequence[str], cache: Path, device: str) -> tuple[Array, Array]:
        """A row holds the fields of `Answers`, one after another."""
        answers = probing.ask(self, self.prompt, terms, cache, device)
        rows = [answers.vectors.reshape(len(terms), -1), answers.biases, answers.tokens]
        return np.column_stack(rows).astype(np.float16), answers.tokens > 0

    def answers(self, terms: Sequence[str], cache: Path, device: str) -> Answers:
        rows, _ = self.vectors(terms, cache, device)
        vectors = rows[:, :-2].reshape(len(terms), self.prompt.count("{mask}") + 1, -1).astype(np.float16)
        return Answers(vectors[:, :-1], vectors[:, -1], rows[:, -2], rows[:, -1])


def probe_answers(
    sources: Sequence[Source], terms: Sequence[str], cache: Path, device: str = "cpu"
) -> Answers | None:
    """None unless one of the sources is a masked model."""
    asked = (source.answers(terms, cache, device) for source in sources if isinstance(source, ProbeSource))
    return next(asked, None)
