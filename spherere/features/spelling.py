"""What two terms' spellings share."""

from collections.abc import Iterator

from spherere.features.group import Columns, FeatureGroup
from spherere.method.arrays import Array
from spherere.method.spelling import spelling_features


class Group(FeatureGroup):
    def columns(self, subjects: Array, objects: Array) -> Iterator[Columns]:
        yield Columns(
            "shared ends and trigrams", spelling_features(*self.terms.code_points(), subjects, objects)
        )

    def screen_columns(
        self, subjects: Array, objects: Array, known: Array, unrelated: int
    ) -> Iterator[Columns]:
        return self.columns(subjects, objects)
