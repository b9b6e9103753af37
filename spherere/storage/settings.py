"""How files of pairs are read."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from spherere.section import Section


def _split_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


class Input(Section):
    FREE = frozenset({"strip_suffix", "uris"})
    UNSAVED = frozenset({"columns", "header", "encoding", "delimiter", "sheet", "relation", "language"})

    columns: Annotated[
        tuple[Literal["subject", "object", "relation", "_"], ...] | None, BeforeValidator(_split_commas)
    ] = None
    """The file's columns in order, with _ for one to skip. Unset: by the header, or the usual order."""
    header: bool | None = None
    """Whether files have a header. Unset: recognised by its column names."""
    encoding: str | None = None
    """The encoding of text files. Unset: UTF-8."""
    delimiter: str | None = Field(default=None, min_length=1, max_length=1)
    """What separates cells. Unset: a tab, semicolon, comma or bar, whichever fits."""
    sheet: str | None = None
    """The workbook's sheet. Unset: the only one that holds pairs."""
    relation: str | None = Field(default=None, min_length=1)
    """The label of every row, in files that have no relation column."""
    language: str | None = Field(default=None, pattern=r"^[a-zA-Z]+(-[a-zA-Z0-9]+)*$")
    """The language of the labels to read from a vocabulary, and to add to it. Unset: its commonest."""
    strip_suffix: bool = False
    """Look up dog-n and dog.n.01 as dog. Output keeps the suffix."""
    uris: Literal["words", "text"] = "words"
    """Look up a URI as the words that it ends in, or whole, as for vectors that are keyed by URI."""

    @property
    def of_terms(self) -> Input:
        """The settings that say what a term means, without those that say how a file is laid out."""
        return Input(strip_suffix=self.strip_suffix, uris=self.uris)

    @field_validator("columns")
    @classmethod
    def _each_role_once(cls, columns: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if columns is None:
            return None
        if columns.count("subject") != 1 or columns.count("object") != 1 or columns.count("relation") > 1:
            raise ValueError("name subject and object once each, and relation at most once")
        return columns
