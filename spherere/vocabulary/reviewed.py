"""A vocabulary and its review sheets, read together."""

from collections.abc import Sequence

from spherere.config import Config
from spherere.storage.labelled import label_key
from spherere.storage.pairs import PairFile
from spherere.storage.pairs.reader import read_files
from spherere.storage.vocabularies.concepts import Vocabulary
from spherere.vocabulary.decisions import Decision
from spherere.vocabulary.reading import read_vocabulary


def reviewed_vocabulary(
    files: Sequence[PairFile], decisions: Sequence[Decision], config: Config
) -> Vocabulary:
    """A sheet of pairs must have every declared relation, but for those that only its reviewers use."""
    if not files:
        return Vocabulary([], [], has_ids=False)
    used = {label_key(name) for decision in decisions for name in (decision.relation, decision.mark)}
    if used & set(map(label_key, config.relations)):
        listed = read_files(files, config.input, labelled=True)["relation"].unique().to_pylist()
        absent = used - set(map(label_key, listed))
        declared = {name: each for name, each in config.relations.items() if label_key(name) not in absent}
        config = config.model_copy(update={"relations": declared})
    return read_vocabulary(files, config)
