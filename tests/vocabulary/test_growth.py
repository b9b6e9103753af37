import pytest

from spherere.config import Config, Relation
from spherere.errors import InputError
from spherere.storage.pairs import list_files
from spherere.storage.settings import Input
from spherere.vocabulary.decisions import read_decisions, split_reviews
from spherere.vocabulary.growth import grow
from spherere.vocabulary.reading import read_vocabulary
from spherere.vocabulary.results import REVIEW_HEADER
from tests.vocabulary.reviews import (
    ANIMAL,
    BEAST,
    BIRD,
    DOG,
    HOIST,
    MACHINE,
    NEW,
    OLD,
    THINGS,
    row,
    write_sheet,
)
from tests.world import write_rows


@pytest.fixture
def grown(tmp_path):
    def run(*sheets, vocabulary=THINGS, header=REVIEW_HEADER, **settings):
        files = [str(write_sheet(tmp_path / f"{at}.csv", rows, header)) for at, rows in enumerate(sheets)]
        config = Config(**settings)
        known = read_vocabulary(list_files([str(vocabulary)]), config)
        return grow(known, read_decisions(list_files(files), config.input), config)

    return run


def parents(grown):
    """Of the added links. A new concept is given by its label, and a known one by its id."""
    added = grown.growing.added
    return {
        tuple(grown.growing.label(id_) if id_ in added.concepts else id_ for id_ in link)
        for link in added.broader
    }


def labels(grown):
    return {(grown.growing.label(id_), label) for id_, label in grown.growing.added.labels}


def under(*pairs):
    return {(str(child), str(parent)) for child, parent in pairs}


def test_review_sheets_are_told_from_other_files_whatever_those_need():
    files = list_files(list(map(str, [THINGS, OLD / "review.xlsx", OLD / "sheet.tsv", NEW / "review.csv"])))
    for settings in (Input(), Input(sheet="terms", delimiter="\t", columns="object,subject", header=False)):
        assert split_reviews(files, settings) == (files[::2], files[1::2])
        assert len(read_decisions(files[1::2], settings)) == 13
    with pytest.raises(InputError, match="is no review sheet"):
        read_decisions(files[2:3], Input())


@pytest.mark.parametrize("mark", ["accept", "Accepted", "accept.", "✓", "✔️", " YES ", "x"])
def test_an_acceptance_has_many_spellings(grown, mark):
    assert parents(grown([row("pug", "broader", "dog", mark, DOG)])) == under(("pug", DOG))


@pytest.mark.parametrize("mark", ["acept", "maybe", "wrong", "?", ".", "is wrong"])
def test_any_other_mark_is_refused_with_its_line(grown, mark):
    with pytest.raises(InputError, match=r"0\.csv, line 3: the decision"):
        grown([row("pug", "broader", "dog", "", DOG), row("pug", "broader", "animal", mark, ANIMAL)])


def test_a_corrected_relation_replaces_the_suggestion(grown):
    rows = [
        row("doggy", "broader", "dog", "Synonym", DOG),
        row("canine", "broader", "dog", "narrower", DOG),
        row("kennel", "broader", "dog", "houses", DOG),
        row("cat", "broader", "dog", "unrelated", DOG),
    ]
    result = grown(rows, relations={"houses": Relation(skos="related")})
    assert (labels(result), parents(result)) == ({("dog", "doggy")}, under((DOG, "canine")))
    assert [link.relation for link in result.vocabulary.links] == ["houses"]
    assert result.rejected == {(each["subject"], "dog", "broader") for each in rows}


@pytest.mark.parametrize("mark", ["", "accept", "reject", "broader"])
@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        ("Hound", [DOG]),
        ("animal > crane", [BIRD]),
        (HOIST, [HOIST]),
        ("wader", ["wader"]),
        ("dog; machine>crane", [DOG, HOIST]),
        ("dog | animal > wader", [DOG, "wader"]),
    ],
)
def test_a_right_parent_is_a_label_a_path_or_an_id(grown, mark, cell, meant):
    result = grown(
        [row("x", "broader", "animal", mark, ANIMAL, cell), row("wader", "broader", "dog", "", DOG)]
    )
    assert parents(result) == under(*(("x", parent) for parent in meant))
    assert result.rejected == {("x", "animal", "broader")}


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("crane", r"may be any of: animal > crane \(.*3\); machine > crane \(.*4\)"),
        ("dogg", "neither a concept nor a new term.*animal > dog"),
        ("machine > dog", "neither a concept"),
        ("beast", "neither a concept"),
        (BEAST, "deprecated"),
        ("x", "the same concept"),
    ],
)
def test_a_doubtful_right_parent_is_refused_with_the_choices(grown, cell, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        grown([row("x", "broader", "animal", "", ANIMAL, cell)])


def test_a_term_may_be_a_label_of_what_was_not_suggested(grown):
    rows = [
        row("hoist", "broader", "dog", "synonym", DOG, HOIST),
        row("pug", "", "", "", "", "dog", subject=""),
    ]
    result = grown(rows)
    assert (result.growing.added.labels, parents(result)) == ([(str(HOIST), "hoist")], under(("pug", DOG)))


def test_an_id_decides_among_homonyms_only_while_its_label_stands(grown, caplog):
    assert parents(grown([row("x", "broader", "crane", id_=HOIST)])) == under(("x", HOIST))
    assert parents(grown([row("x", "broader", "dog", id_=HOIST)])) == under(("x", DOG))
    assert "is the id of 'crane'" in caplog.text
    with pytest.raises(InputError, match="may be any of"):
        grown([row("x", "broader", "crane", id_=DOG, path="animal > dog")])
    with pytest.raises(InputError, match="no concept is called 'cat'"):
        grown([row("x", "broader", "cat", id_=DOG)])


def test_an_empty_id_is_a_new_term_and_no_id_is_whatever_has_the_label(grown):
    rows = [row("dog", "broader", "machine", id_="")]
    assert len(grown(rows).growing.added.concepts) == 1
    assert not grown(rows, header=REVIEW_HEADER[:7]).growing.added.concepts
    rows = [row("pug", "broader", "dog"), row("collie", "broader", "animal", "", parent="dog")]
    assert parents(grown(rows, header=REVIEW_HEADER[:8])) == under(("pug", DOG), ("collie", DOG))


def test_without_stable_ids_the_path_decides(grown, tmp_path):
    (tmp_path / "paths.txt").write_text("animal > crane\nmachine > crane\nanimal > dog\n")
    rows = [row("gantry", "broader", "crane", id_="animal > crane", path="machine > crane")]
    result = grown(rows, vocabulary=tmp_path / "paths.txt")
    [gantry] = result.growing.added.concepts
    assert list(map(result.growing.label, result.growing.hierarchy.path(gantry))) == [
        "machine",
        "crane",
        "gantry",
    ]


def test_synonyms_chain_into_one_concept_with_all_their_parents(grown):
    rows = [
        row("a", "synonym", "b", definition="Of a."),
        row("b", "synonym", "c"),
        row("a", "broader", "dog", id_=DOG),
        row("b", "broader", "crane", id_=BIRD),
        row("d", "broader", "a"),
    ]
    result = grown(rows)
    assert labels(result) == {("c", "a"), ("c", "b")}
    assert parents(result) == under(("c", DOG), ("c", BIRD), ("d", "c"))
    assert list(result.growing.added.definitions.values()) == ["Of a."]
    assert grown(rows[::-1]).growing.added.concepts == result.growing.added.concepts
    assert len(grown([row("a", "synonym", "b"), row("b", "synonym", "a")]).growing.added.concepts) == 1


def test_a_label_of_known_concepts_is_no_concept(grown):
    rows = [
        row("a", "synonym", "dog", id_=DOG),
        row("a", "synonym", "crane", id_=BIRD),
        row("b", "synonym", "a"),
    ]
    result = grown([*rows, row("a", "broader", "animal", id_=ANIMAL)])
    assert labels(result) == {(concept, label) for concept in ("dog", "crane") for label in "ab"}
    assert not result.growing.added.concepts
    assert not parents(result)
    with pytest.raises(InputError, match="line 5: 'a' is accepted as a label of 'dog' and 'crane'"):
        grown([*rows, row("c", "broader", "a")])


def test_a_new_concept_may_share_another_label_with_a_known_one(grown):
    result = grown([row("hound", "synonym", "fan"), row("hound", "broader", "machine", id_=MACHINE)])
    assert (labels(result), parents(result)) == ({("fan", "hound")}, under(("fan", MACHINE)))


def test_a_sheets_own_wording_is_kept(grown, tmp_path):
    pairs = [("furniture", each, "hyper") for each in ("sofa", "bed", "desk")] + [
        ("sofa", "couch", "altLabel")
    ]
    rows = [
        row("furniture", "hyper", "stool", new_term="stool"),
        row("stool", "altLabel", "tabouret", new_term="tabouret"),
        row("furniture", "hyper", "cot", "", parent="bed", new_term="cot"),
        row("settee", "altLabel", "sofa"),
    ]
    result = grown(rows, vocabulary=write_rows(tmp_path / "sheet.tsv", pairs))
    assert parents(result) == {("stool", "furniture"), ("cot", "bed")}
    assert labels(result) == {("stool", "tabouret"), ("sofa", "settee")}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([row("a", "broader", "b"), row("b", "broader", "a")], "closes a cycle: b > a > b"),
        ([row("a", "broader", "dog", id_=DOG), row("a", "broader", "animal", "narrower", ANIMAL)], "a cycle"),
        ([row("a", "synonym", "b"), row("a", "broader", "b")], "the same concept"),
        (
            [row("a", "broader", "b"), row("a", "broader", "b", "reject")],
            "both accepted and rejected.*line 2",
        ),
        ([row("a", "broader", "b"), row("animal", "synonym", "dog", id_=DOG, subject_id=ANIMAL)], "merge"),
    ],
)
def test_a_contradiction_is_refused(grown, rows, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        grown(rows)


def test_a_rejection_is_of_one_relation_and_the_later_sheet_wins(grown):
    yes, no = (row("a", "broader", "dog", mark, DOG) for mark in ("accept", "reject"))
    result = grown([yes, row("a", "synonym", "dog", "reject", DOG)])
    assert (parents(result), result.rejected) == (under(("a", DOG)), {("a", "dog", "synonym")})
    assert (parents(grown([no], [yes])), grown([no], [yes]).rejected) == (under(("a", DOG)), set())
    assert not grown([yes], [no]).growing.added.concepts


def test_a_second_round_names_what_the_first_added(grown):
    first = [row("toy dog", "broader", "dog", id_=DOG)]
    [id_] = grown(first).growing.added.concepts
    second = [row("pug", "broader", "toy dog", id_=id_)]
    assert (
        parents(grown(first, second))
        == parents(grown(second, first))
        == under(("toy dog", DOG), ("pug", "toy dog"))
    )
    with pytest.raises(InputError, match="give that sheet too"):
        grown(second)
