import json
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st
from rdflib import DCTERMS, OWL, RDF, RDFS, SKOS, Literal
from rdflib.compare import isomorphic

from spherere.storage.pairs import list_files
from spherere.storage.vocabularies.rdf import read_graph
from spherere.vocabulary.hierarchy import Hierarchy, without_cycles
from tests.vocabulary.reviews import (
    ANIMAL,
    BIRD,
    DOG,
    HOIST,
    NEW,
    OLD,
    THING,
    THINGS,
    concepts,
    links,
    named,
    row,
    write_sheet,
)
from tests.world import write_rows

PREFIXES = "".join(
    f"@prefix {name}: <{iri}> .\n"
    for name, iri in {
        "": THING,
        "skos": SKOS,
        "owl": OWL,
        "rdf": RDF,
        "rdfs": RDFS,
        "xsd": rdflib.XSD,
    }.items()
)


def graph_of(file):
    return read_graph(list_files([str(file)])[0])


@pytest.fixture
def export(command, tmp_path):
    def run(vocabulary, *options, review=None, name="out.ttl"):
        if isinstance(vocabulary, list):
            vocabulary = write_rows(tmp_path / "sheet.tsv", vocabulary)
        elif isinstance(vocabulary, str):
            (tmp_path / "in.ttl").write_text(PREFIXES + vocabulary)
            vocabulary = tmp_path / "in.ttl"
        if review:
            options += ("--review", write_sheet(tmp_path / "review.csv", review))
        run.printed = command(
            "export", "skos", "--vocabulary", vocabulary, *options, "--output", tmp_path / name
        )
        return graph_of(tmp_path / name)

    return run


def sheet(text):
    return [tuple(line.split(", ")) for line in text.split("; ")]


@pytest.mark.parametrize(
    ("rows", "expected", "broader"),
    [
        (
            "automobile, car, synonym; motorcar, car, synonym; car, vehicle, broader; bus, vehicle, broader",
            ["bus", "car/automobile/motorcar", "vehicle"],
            {("bus", "vehicle"), ("car/automobile/motorcar", "vehicle")},
        ),
        (
            "sofa, couch, altLabel; sofa, settee, altLabel; sofa, furniture, broader; "
            "bed, furniture, broader; television, TV, altLabel",
            ["bed", "furniture", "sofa/couch/settee", "television/TV"],
            {("bed", "furniture"), ("sofa/couch/settee", "furniture")},
        ),
        (
            "violin, fiddle, altLabel; viola, fiddle, altLabel; violin, instrument, broader; "
            "viola, instrument, broader",
            ["instrument", "viola/fiddle", "violin/fiddle"],
            {("viola/fiddle", "instrument"), ("violin/fiddle", "instrument")},
        ),
        (
            "narrower, broader, relation; yoghurt, dairy, broader; yoghurt, snack, broader",
            ["dairy", "snack", "yoghurt"],
            {("yoghurt", "dairy"), ("yoghurt", "snack")},
        ),
        (
            "subject, predicate, object; pug, rdfs:subClassOf, dog; collie, skos:broader, dog; "
            "terrier, /r/IsA, dog; dog, skos:altLabel, hound",
            ["collie", "dog/hound", "pug", "terrier"],
            {("collie", "dog/hound"), ("pug", "dog/hound"), ("terrier", "dog/hound")},
        ),
        (
            "pug, dog, broader; dog, animal, broader; pug, animal, broader; cat, animal, broader",
            ["animal", "cat", "dog", "pug"],
            {("pug", "dog"), ("dog", "animal"), ("pug", "animal"), ("cat", "animal")},
        ),
    ],
    ids=["star", "two labels", "shared label", "many parents", "prefixed", "implied link"],
)
def test_a_sheet_comes_through_undamaged(export, rows, expected, broader):
    graph = export(sheet(rows))
    assert (concepts(graph), links(graph)) == (expected, broader)


def test_a_hub_takes_linear_time(export):
    def seconds(count):
        rows = [each for at in range(count) for each in sheet(f"s{at}, hub, synonym; k{at}, hub, hypernym")]
        start = time.process_time()
        assert len(set(export(rows, name="out.nt").subjects(SKOS.broader))) == count
        return time.process_time() - start

    assert seconds(1600) < 24 * seconds(200)


def test_a_new_scheme_is_whole_and_valid(export):
    rows = sheet(
        "pug, dog, up; dog, animal, up; cat, animal, up; animal, pug, up; pug, animal, rt; dog, cat, rt"
    )
    settings = f"--set=relations.up.skos={SKOS.broader}", "--set=relations.up.direction=narrow_first"
    graph = export(rows, *settings, "--language=de-CH", "--base=urn:pets:", "--title=Tiere")
    root = rdflib.URIRef("urn:pets:")
    assert graph.value(root, DCTERMS.title) == Literal("Tiere", "de-ch")
    assert [named(graph, top) for top in graph.objects(root, SKOS.hasTopConcept)] == ["animal"]
    assert list(graph.subjects(SKOS.topConceptOf, root)) == [root + "animal"]
    assert len(set(graph.subjects(SKOS.inScheme, root))) == 4
    assert {label.language for label in graph.objects(None, SKOS.prefLabel)} == {"de-ch"}
    assert links(graph, SKOS.narrower) == {("dog", "pug"), ("animal", "dog"), ("animal", "cat")}
    assert links(graph, SKOS.related) == {("dog", "cat"), ("cat", "dog")}
    assert "1 left out as closing a cycle; 1 left out as `related`" in export.printed


@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.sampled_from("abcdef")), max_size=20))
def test_only_links_that_close_a_cycle_are_dropped(broader):
    hierarchy = Hierarchy(kept := without_cycles(broader))
    assert {link for link in broader if not hierarchy.way_up(*link[::-1])} == set(kept)


def test_labels_map_to_properties_and_terms_stay_text(export):
    odd = '"> . <a> <b> "c'
    rows = [
        ("animal", odd, "covers"),
        ("dog", "..", "part"),
        ("hot", "cold", "antonym"),
        ("a", "b", "random"),
    ]
    settings = "covers.skos=broader", "covers.direction=broad_first", f"part.skos={DCTERMS.hasPart}"
    graph = export(rows, *(f"--set=relations.{setting}" for setting in settings))
    assert links(graph) == {(odd, "animal")}
    assert links(graph, DCTERMS.hasPart) == {("dog", "..")}
    assert links(graph, SKOS.related) == {("hot", "cold"), ("cold", "hot")}
    assert "a" not in concepts(graph)


def test_a_tables_ids_become_notations(export):
    rows = [("id", "label", "parent"), ("007", "animal", ""), ("a/8", "crane", "007"), ("9", "crane", "")]
    graph = export(rows, review=[row("brolga", "broader", "crane", id_="a/8")])
    assert sorted(map(str, graph.objects(None, SKOS.notation))) == ["007", "9", "a/8"]
    assert (
        named(graph, graph.value(graph.value(None, SKOS.notation, Literal("a/8")), SKOS.narrower)) == "brolga"
    )


@pytest.mark.parametrize("name", ["out.ttl", "out.rdf", "out.owl", "out.nt", "out.jsonld"])
def test_every_triple_is_kept_as_it_was_written(export, tmp_path, name):
    graph = export(
        r"""
        :1 a skos:Concept ; skos:prefLabel "a"@en-GB ; skos:note " two\r\nlines \"q\" \\ \u2028\"" ;
           :n "1.23456789012"^^xsd:double, "007"^^xsd:integer, "1"^^xsd:boolean, "1"^^xsd:decimal,
              "2020-01-01T00:00:00.000Z"^^xsd:dateTime, "soon"^^xsd:date, "s"^^xsd:string, "s", "" ;
           :see <http://example.org/things/a(b)%20c.>, <http://example.org/things/-é?x=1&y=2> ;
           :list (1 "b" [ :p :1 ]), [ rdf:first :1 ; rdf:rest _:tail ], [ rdf:first :2 ; rdf:rest _:tail ] .
        _:tail rdf:first :3 ; rdf:rest rdf:nil .
        _:x :p _:y . _:y :p _:x .
        """,
        name=name,
    )
    assert isomorphic(graph, graph_of(tmp_path / "in.ttl"))


@pytest.mark.parametrize("name", ["review.xlsx", "review.csv"])
def test_accepted_terms_join_the_vocabulary_under_its_namespace(export, name):
    graph, original = export(THINGS, "--review", NEW / name), graph_of(THINGS)
    additions = export(THINGS, "--review", NEW / name, "--additions-only")
    assert (set(graph) - set(additions), set(graph) - set(original)) == (set(original), set(additions))
    new = {named(graph, concept): concept for concept in additions.subjects(RDF.type, SKOS.Concept)}
    assert new["gantry"] == THING["gantry-30146377"]
    assert {label: graph.value(concept, SKOS.broader) for label, concept in new.items()} == {
        "gantry": HOIST, "brolga": BIRD, "toy dog/lapdog": DOG, "pug": new["toy dog/lapdog"]
    }  # fmt: skip
    assert {
        (DOG, SKOS.altLabel, Literal("doggy", "en")),
        (HOIST, SKOS.narrower, new["gantry"]),
        (new["pug"], SKOS.inScheme, THING.scheme),
        (new["gantry"], SKOS.definition, Literal("A crane on a bridge.", "en")),
    } <= set(additions)


def test_rounds_add_up_to_the_same_however_they_are_given(export, tmp_path):
    export(THINGS, "--review", NEW / "review.csv", name="first.ttl")
    second = [
        row("fawn pug", "broader", "pug", id_=THING["pug-09e46b0e"]),
        row("beast", "synonym", "animal", id_=ANIMAL),
    ]
    together = export(THINGS, NEW / "review.csv", review=second)
    assert ("fawn pug", "pug") in links(together)
    assert set(export(tmp_path / "first.ttl", review=second)) == set(together)
    assert set(export(tmp_path / "first.ttl", NEW / "review.csv", review=second)) == set(together)


def test_a_new_iri_is_none_that_the_file_has(export):
    taken = THING["pug-09e46b0e"]
    turtle = f':5 skos:prefLabel "dog"@en-GB . <{taken}> owl:deprecated true .'
    graph = export(
        turtle, "--language=en", "--additions-only", review=[row("pug", "broader", "dog", id_=DOG)]
    )
    assert graph.value(taken + "-2", SKOS.prefLabel).n3() == '"pug"@en-GB'
    assert (None, SKOS.narrower, None) not in graph


def test_additions_to_an_ontology_are_classes(export):
    turtle = ':1 a owl:Class ; rdfs:label "animal" . :5 a owl:Class ; rdfs:label "dog" ; rdfs:subClassOf :1 .'
    graph = export(turtle, "--additions-only", review=[row("pug", "broader", "dog", id_=DOG)])
    assert set(graph.predicate_objects()) == {
        (RDF.type, OWL.Class),
        (RDFS.label, Literal("pug")),
        (RDFS.subClassOf, DOG),
    }


def test_additions_to_skos_xl_are_label_resources(export, tmp_path):
    turtle = """@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
        :5 a skos:Concept ; xl:prefLabel [ xl:literalForm "dog"@en ] ."""
    graph = export(turtle, review=[row("pug", "broader", "dog", id_=DOG), row("mops", "synonym", "pug")])
    assert {str(each) for each in graph.objects() if isinstance(each, Literal)} == {"dog", "pug", "mops"}
    assert not {SKOS.prefLabel, SKOS.altLabel} & set(graph.predicates())


@pytest.mark.parametrize("name", ["review.xlsx", "review.csv"])
def test_the_first_formats_sheets_and_results_are_read(command, tmp_path, name):
    options = "--pairs", OLD / "sheet.tsv", OLD / name, "--results", OLD / "results", "--language", "en"
    printed = command("export", "skos", *options, "--min-confidence=0.8", "--output", tmp_path / "out.ttl")
    graph = graph_of(tmp_path / "out.ttl")
    assert concepts(graph) == ["4x4", "bus/omnibus", "car/auto", "coupe", "limousine", "taxi/cab", "vehicle"]
    assert "1 left out as against a decision" in printed


def test_nothing_unreviewed_goes_out_unasked(export):
    assert isomorphic(export(THINGS, "--results", NEW / "results"), graph_of(THINGS))
    assert "Nothing unreviewed was added" in export.printed


def test_sure_suggestions_are_added_where_they_fit(export):
    options = THINGS, "--results", NEW / "results", "--min-confidence"
    dog, toy = "dog/doggy/hound", "toy dog/lapdog"
    added = links(export(*options, 0.7)) - {("crane", "animal"), ("crane", "machine"), (dog, "animal")}
    assert added == {("gantry", "crane"), ("brolga", "crane"), (toy, dog), ("pug", toy)}
    review = [
        row("doggy", "synonym", "dog", "reject", DOG),
        row("toy dog", "broader", "pug"),
        row("gantry", "broader", "animal", id_=ANIMAL),
    ]
    added = links(export(*options, 0.8, review=review)) - links(graph_of(THINGS))
    assert added == {("doggy", "animal"), (toy, "pug"), ("pug", "dog/hound"), ("gantry", "animal")}


def test_predictions_never_overrule_the_sheet(export, tmp_path):
    rows = sheet("dog, animal, isa; cat, animal, isa; pug, dog, isa; cat, dog, random")
    guesses = sheet("cat, dog, isa; animal, pug, isa; tabby, cat, isa; pug, cat, random; rat, cat, isa")
    table = pa.table(list(zip(*guesses, strict=True)), ["subject", "object", "relation"])
    table = table.append_column("confidence", [[0.9] * 5]).append_column("undecided", [[False] * 4 + [True]])
    (tmp_path / "run/predictions").mkdir(parents=True)
    pq.write_table(table, tmp_path / "run/predictions/part.parquet")
    manifest = {"format": 1, "job": "predict", "files": [], "inputs": {"x": {"parts": ["part.parquet"]}}}
    (tmp_path / "run/_manifest.json").write_text(json.dumps(manifest))
    graph = export(rows, "--results", tmp_path / "run", "--min-confidence=0.8")
    assert links(graph) == {*(each[:2] for each in rows[:3]), ("tabby", "cat")}


def test_a_declared_relation_may_be_the_reviewers_alone(export):
    review = [row("paw", "isa", "dog", "piece")]
    graph = export(sheet("dog, animal, isa"), f"--set=relations.piece.skos={DCTERMS.isPartOf}", review=review)
    assert links(graph, DCTERMS.isPartOf) == {("paw", "dog")}


def test_an_export_replaces_no_input_and_no_sheet(command, tmp_path):
    vocabulary, review = tmp_path / "in.ttl", write_sheet(tmp_path / "review", [])
    vocabulary.write_bytes(THINGS.read_bytes())
    options = "export", "skos", "--vocabulary", vocabulary, "--review", review, "--output"
    for file in (vocabulary, review):
        assert "one of the input files" in command(*options, file, code=2)
    assert "plain RDF" in command(*options, tmp_path / "other.xlsx", code=2)
