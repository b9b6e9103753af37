"""The groups of features that the prior and the screen read. A setting turns on the module of its name."""

from spherere.section import Section


class Features(Section):
    interactions: bool = True
    """Cosines, neighbour ranks and the gap between the two term vectors."""
    spelling: bool = True
    """Shared head words, affixes and character trigrams."""
    evidence: bool = True
    """Each term's labelled pairs, the reverse pair's label and two-step paths."""
    votes: bool = True
    """Votes of the labelled terms and pairs nearby."""
    probes: bool = True
    """How well each term fills the masks of `terms.prompt` about the other, if that helps on a sample."""
    corpus: bool = True
    """How often, and by which words, the sentences of `--corpus` join the two terms."""

    @property
    def groups(self) -> tuple[str, ...]:
        """In the order of their columns."""
        return tuple(name for name, is_on in self if is_on)
