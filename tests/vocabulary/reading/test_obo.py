import pytest

from spherere.storage.vocabularies.concepts import Link, Property
from tests.vocabulary.reading.shapes import names, read, refused, tree

PURL = "http://purl.obolibrary.org/obo/"
OBO = r"""format-version: 1.2
date: last Tuesday
remark: a remark that runs
  over two lines
idspace: MY http://example.org/my#
ontology: body

[Term]
id: B:1
name: organ
def: "A \"part\" of a body! Or {more}." [url:http://example.org/a b, ISBN 1] {comment="x"}
xref: not a valid reference

! A comment
[Term]
id: B:2 ! the heart
synonym: "ticker" EXACT SLANG [A:1]
name: heart {source="x"} ! a comment

synonym: "pump" BROAD []
synonym: "core" []
exact_synonym: "cor" []
is_a: B:1 {source="x"} ! organ
is_a: OTHER:7 ! something imported
[Term]
id: MY:valve
name: valve
relationship: part_of B:2 ! heart

[Term]
id: B:4
name: obsolete humour
is_obsolete: true

[Instance]
id: B:5
name: my heart
instance_of: B:2

[Typedef]
id: part_of
name: part of
xref: BFO:0000050
"""


@pytest.mark.parametrize("text", [OBO, "\ufeff" + OBO.replace("\n", "\r\n")], ids=["unix", "windows"])
def test_obo(tmp_path, text):
    vocabulary, valve = read(tmp_path, text), "http://example.org/my#valve"
    assert names(vocabulary) == {
        f"{PURL}B_1": "organ",
        f"{PURL}B_2": "heart/cor/ticker",
        valve: "valve",
        f"{PURL}B_4": "obsolete humour",
    }
    assert vocabulary.concepts[0].definition("") == 'A "part" of a body! Or {more}.'
    assert [concept.deprecated for concept in vocabulary.concepts] == [False, False, False, True]
    assert tree(vocabulary) == ["heart < organ"]
    assert vocabulary.links == [Link(valve, f"{PURL}B_2", "part of")]
    assert vocabulary.properties == {"part of": Property(f"{PURL}BFO_0000050", False)}


def test_no_header_is_needed(tmp_path):
    assert list(names(read(tmp_path, "[Term]\nid: B:1\nname: organ")).values()) == ["organ"]


@pytest.mark.parametrize("line", ['def: "Not closed', "is_obsolete: perhaps", "just words"])
def test_a_fault_is_named(tmp_path, line):
    refused(tmp_path, f"format-version: 1.2\n\n[Term]\nid: B:1\n{line}\n", "line 5: is not valid OBO")
