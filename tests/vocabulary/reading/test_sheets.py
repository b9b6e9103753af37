import logging

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spherere.config import Config
from spherere.errors import InputError
from spherere.storage.pairs import list_files
from spherere.storage.vocabularies.concepts import Link, Property, Wording
from spherere.vocabulary.reading import check_vocabulary, vocabulary_of_pairs
from tests.storage.pair_files import save
from tests.vocabulary.reading.shapes import concepts, names, read, refused, tree
from tests.vocabulary.reading.test_rdf import EX, SKOS

MANY_PARENTS = "yoghurt,dairy,{0}\nyoghurt,ferment,{0}\nyoghurt,snack,{0}\nbutter,dairy,{0}\n"


def of(rows, **settings):
    rows = [row.split() for row in rows.split(",")] if isinstance(rows, str) else rows
    table = pa.table(list(zip(*rows, strict=True)), ["subject", "object", "relation"])
    return vocabulary_of_pairs(table, Config(**settings))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("auto car synonym, motorcar car synonym, car vehicle broader", "car/auto/motorcar vehicle"),
        ("car auto synonym, motorcar car synonym, car vehicle broader", "car/auto/motorcar vehicle"),
        ("auto car synonym, motorcar car synonym", "car/auto/motorcar"),
        ("sofa couch UF, sofa settee UF, television TV UF", "sofa/couch/settee television/TV"),
        ("TV television USE", "television/TV"),
        ("sofa couch altLabel, sofa seat isa, television TV altLabel", "seat sofa/couch television/TV"),
        (
            "violin fiddle altLabel, viola fiddle altLabel, violin a isa, viola a isa",
            "a viola/fiddle violin/fiddle",
        ),
        (
            "fiddle violin synonym, fiddle viola synonym, violin a isa, viola a isa",
            "a viola/fiddle violin/fiddle",
        ),
        ("car auto synonym, car vehicle isa, taxi auto isa", "car/auto taxi vehicle"),
        ("bus coach synonym, coach stroller synonym", "bus/coach stroller/coach"),
        ("cat dog random, cat dog antonym, oak elm random", "cat dog"),
    ],
)
def test_synonyms(rows, expected):
    assert concepts(of(rows)) == expected.split()


def test_synonyms_that_each_have_their_links_merge_but_do_not_chain():
    vocabulary = of(
        "bus coach syn, coach stroller syn, car auto syn, car motorcar syn, auto motorcar syn, "
        "bus vehicle hyper, coach vehicle hyper, coach cart hyper, stroller cart hyper, car vehicle hyper, "
        "auto vehicle hyper, motorcar vehicle hyper, pram coach hyper, pram stroller hyper, taxi car hyper"
    )
    assert concepts(vocabulary) == [
        "bus/coach",
        "car/auto/motorcar",
        "cart",
        "pram",
        "stroller/coach",
        "taxi",
        "vehicle",
    ]
    assert tree(vocabulary) == [
        "bus < vehicle",
        "car < vehicle",
        "pram < stroller",
        "stroller < cart",
        "taxi < car",
    ]


def test_a_full_set_of_synonyms_is_a_sense_of_its_own():
    vocabulary = of(
        "coach carriage syn, coach stage syn, coach tallyho syn, stage tallyho syn, "
        "coach railcar isa, carriage railcar isa"
    )
    assert concepts(vocabulary) == ["carriage/coach", "railcar", "stage/coach/tallyho"]


def test_underscores_are_spaces_unless_the_sheet_has_spaces():
    assert concepts(of("hot_dog fast_food isa")) == ["fast food", "hot dog"]
    assert "CO_2" in concepts(of([("CO_2", "heavy gas", "isa"), ("heavy gas", "fluid matter", "isa")]))


def test_a_thesaurus_keeps_a_label_that_is_another_concepts_name():
    labels = ", ".join(f"label{n} oak synonym" for n in range(20))
    vocabulary = of(f"{labels}, ash rowan synonym, oak tree broader, rowan tree broader, ash dust broader")
    assert {"ash", "rowan/ash"} < set(concepts(vocabulary))
    assert tree(vocabulary) == ["ash < dust", "oak < tree", "rowan < tree"]


@pytest.mark.parametrize("spokes_have_parents", [False, True])
def test_a_hub_is_linear(spokes_have_parents):
    count = 20_000
    rows = [row for n in range(count) for row in ((f"s{n}", "hub", "synonym"), (f"k{n}", "hub", "isa"))]
    rows += [(f"s{n}", f"p{n}", "isa") for n in range(count * spokes_have_parents)]
    vocabulary = of(rows)
    assert len(vocabulary.concepts) == (3 * count if spokes_have_parents else count + 1)


TERM = st.sampled_from([*"abcdef", "a (2)"])


@given(st.lists(st.tuples(TERM, TERM, st.sampled_from(["skos:broader", "synonym", "altLabel", "related"]))))
def test_no_term_is_lost_and_every_link_has_its_ends(rows):
    rows = [("x", "y", "related"), *(row for row in rows if row[0] != row[1])]
    vocabulary = of(rows)
    labels = [set(name.split("/")) for name in names(vocabulary).values()]
    assert set.union(*labels) == {term for row in rows for term in row[:2]}
    assert all(any({x, y} <= own for own in labels) for x, y, name in rows if name in ("synonym", "altLabel"))
    assert all(
        end in vocabulary.by_id for link in (*vocabulary.broader, *vocabulary.links) for end in link[:2]
    )


@pytest.mark.parametrize(
    "text",
    [
        "narrower,broader,relation\n" + MANY_PARENTS.format("broader"),
        "Term,Broader Term,relation\n" + MANY_PARENTS.format("hypernym"),
        "Term,Broader Term\n" + MANY_PARENTS.replace(",{0}", ""),
        "Broader Term,Term\ndairy,yoghurt\nferment,yoghurt\nsnack,yoghurt\ndairy,butter\n",
        MANY_PARENTS.format("skos:broader"),
    ],
)
def test_a_header_or_a_standard_says_which_side_is_narrower(tmp_path, text):
    assert tree(read(tmp_path, text)) == [
        "butter < dairy",
        "yoghurt < dairy",
        "yoghurt < ferment",
        "yoghurt < snack",
    ]


def test_otherwise_the_direction_is_stated_or_asked_for(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    check_vocabulary(list_files(save(tmp_path, MANY_PARENTS.format("hypernym"))), Config())
    assert "hypernym puts 'dairy' under 'yoghurt'. If that is upside down, use --set" in caplog.text
    refused(tmp_path, MANY_PARENTS.format("broader"), "do not show which way broader points")


def test_prefixed_labels_are_known_and_others_are_announced(caplog):
    vocabulary = of(
        "pug dog rdfs:subClassOf, dog collie http://www.w3.org/2004/02/skos/core#narrower, "
        "terrier dog /r/IsA, dog hound skos:altLabel, dog cat skos:related, dog cat chases"
    )
    assert tree(vocabulary) == ["collie < dog", "pug < dog", "terrier < dog"]
    assert "dog/hound" in concepts(vocabulary)
    assert [record.getMessage().split()[2] for record in caplog.records if record.levelname == "WARNING"] == [
        "chases"
    ]


def test_declared_relations_keep_their_wording():
    relations = {
        "covers": {"direction": "broad_first", "skos": "http://www.w3.org/2004/02/skos/core#broader"},
        "part": {"direction": "broad_first", "skos": "http://purl.org/dc/terms/hasPart"},
        "aka": {"skos": "altLabel"},
    }
    vocabulary = of("animal dog covers, dog paw part, dog hound aka", relations=relations)
    assert (vocabulary.hierarchy, vocabulary.synonymy) == (Wording("covers", True), Wording("aka", True))
    assert (vocabulary.broader, vocabulary.links) == ([("dog", "animal")], [Link("dog", "paw", "part")])
    assert vocabulary.properties == {"part": Property("http://purl.org/dc/terms/hasPart", False)}
    with pytest.raises(InputError, match=r"relations\.part\.skos=has: must be"):
        of("dog paw part", relations={"part": {"skos": "has"}})


def test_a_sheet_adds_to_a_published_vocabulary(tmp_path):
    vocabulary = read(tmp_path, "Mars,planet,broader\nLucifer,Venus,synonym\nVenus,planet,broader\n", SKOS)
    assert vocabulary.has_ids
    assert ("Mars", f"{EX}1") in vocabulary.broader
    assert names(vocabulary)[f"{EX}3"] == "Venus/Lucifer/morning star"


def test_a_sheet_without_related_pairs_is_refused():
    with pytest.raises(InputError, match="holds no related pairs"):
        of("dog oak random")
