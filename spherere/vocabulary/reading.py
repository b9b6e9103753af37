"""The files of `--vocabulary`, whatever their formats, as one vocabulary."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO

import pyarrow as pa

from spherere.config import Config
from spherere.errors import InputError
from spherere.storage.pairs import PairFile
from spherere.storage.pairs.formats import published_syntax
from spherere.storage.pairs.layout import Layout
from spherere.storage.pairs.opening import BATCH_PAIRS, Batch, Rows, Unread, open_pairs
from spherere.storage.pairs.reader import HEAD_PAIRS, log_once
from spherere.storage.pairs.streams import is_packed, read_each
from spherere.storage.settings import Input
from spherere.storage.vocabularies.concepts import Vocabulary
from spherere.storage.vocabularies.joining import joined
from spherere.storage.vocabularies.labels import check_language
from spherere.storage.vocabularies.published import with_concepts
from spherere.storage.vocabularies.rdf import parse_into
from spherere.storage.vocabularies.skos_owl import Statements, rdf_vocabulary
from spherere.vocabulary.directions import headed_direction
from spherere.vocabulary.from_pairs import sheet_vocabulary

# Files this small are read in a few seconds.
_SMALL_PUBLISHED, _SMALL_TABLES, _PACKING = 2**18, 2**23, 8
_LAYOUTS = " If it is no sheet of pairs, head its columns `level 1`, `level 2`... or `id`, `label`, `parent`."


def read_vocabulary(files: Sequence[PairFile], config: Config) -> Vocabulary:
    """RDF files are one graph, since labels may be published apart from links. Sheets are one sheet."""
    statements, source = Statements(), _named(files)
    read = partial(_parts, statements, config.input)
    parts = [part for file in files for part in read_each(file.location, read)]
    vocabularies = [part for part in parts if isinstance(part, Vocabulary)]
    if graphs := [part for part in parts if isinstance(part, str)]:
        vocabularies.insert(0, with_concepts(graphs[0], rdf_vocabulary(graphs[0], statements)))
    if batches := [part for part in parts if isinstance(part, Batch)]:
        vocabularies.append(_of_sheets(batches, config))
    if not vocabularies:
        raise _empty(files)
    vocabulary = joined(source, vocabularies)
    check_language(source, vocabulary, config.input.language)
    if all(concept.deprecated for concept in vocabulary.concepts):
        raise InputError(f"{source}: every concept is deprecated.")
    return vocabulary


def check_vocabulary(files: Sequence[PairFile], config: Config) -> None:
    """Shows faults before Spark starts. Small files are read whole, and of others the first rows."""
    are_published = [
        each for file in files for each in read_each(file.location, partial(_checked, config.input))
    ]
    if not are_published:
        raise _empty(files)
    size = sum(file.size * (_PACKING if is_packed(file.location.name) else 1) for file in files)
    if size <= (_SMALL_PUBLISHED if any(are_published) else _SMALL_TABLES):
        read_vocabulary(files, config)


def vocabulary_of_pairs(table: pa.Table, config: Config) -> Vocabulary:
    """Of a table of subject, object and relation."""
    if not len(table):
        raise InputError("The vocabulary holds no pairs.")
    columns = {role: table[role].cast(pa.string()) for role in ("subject", "object", "relation")}
    file = table["file"] if "file" in table.column_names else pa.repeat("The pairs", len(table))
    return sheet_vocabulary(pa.table(columns | {"file": file}), config)


def _parts(
    statements: Statements, settings: Input, source: str, stream: IO[bytes]
) -> Iterator[str | Vocabulary | Batch]:
    """RDF goes into `statements`, and only its name is given."""
    if (syntax := published_syntax(source, stream, settings)) not in (None, "obo"):
        parse_into(statements, source, stream, syntax, settings.encoding)
        yield source
    elif isinstance(found := _opened(source, stream, settings), Rows):
        yield from _batches(found, settings, BATCH_PAIRS)
    elif found:
        yield found()


def _checked(settings: Input, source: str, stream: IO[bytes]) -> Iterator[bool]:
    """Whether the file is RDF or OBO. Nothing, if it is empty."""
    if published_syntax(source, stream, settings):
        yield True
    elif isinstance(found := _opened(source, stream, settings), Rows):
        if batch := next(_batches(found, settings, HEAD_PAIRS), None):
            log_once(batch, labelled=True)
            yield False
    elif found:
        yield False


def _opened(source: str, stream: IO[bytes], settings: Input) -> Rows | Unread | None:
    try:
        return open_pairs(source, stream, settings, labelled=True)
    except InputError as error:
        if "--columns" in str(error) or "--header" in str(error):
            raise InputError(f"{error}{_LAYOUTS}") from None
        raise


def _batches(found: Rows, settings: Input, rows: int) -> Iterator[Batch]:
    """Under `child` and `parent`, the rows need no relation."""
    if _headed(found.layout) and not settings.relation:
        settings = settings.model_copy(update={"relation": "broader"})
    return found.batches(settings, labelled=True, rows=rows)


def _of_sheets(batches: Sequence[Batch], config: Config) -> Vocabulary:
    log_once(batches[0], labelled=True)
    headed = {way: batch.source for batch in batches if (way := _headed(batch.layout))}
    if len(headed) > 1:
        raise InputError(
            f"{headed['narrow_first']} has the narrower term first, and {headed['broad_first']} the broader. "
            "Head the columns of both `narrower` and `broader`."
        )
    table = pa.concat_tables(batch.with_file() for batch in batches)
    return sheet_vocabulary(table, config, next(iter(headed), None))


def _headed(layout: Layout | None) -> str | None:
    if not (layout and layout.header):
        return None
    header, roles = dict(enumerate(layout.header)), layout.roles
    return headed_direction(header.get(roles["subject"], ""), header.get(roles["object"], ""))


def _named(files: Sequence[PairFile]) -> str:
    return ", ".join(map(str, files[:3]))


def _empty(files: Sequence[PairFile]) -> InputError:
    return InputError(f"{_named(files)}: is empty, it holds no concepts.")
