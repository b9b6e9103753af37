import gzip
import json
import random
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import rdflib

from spherere.errors import InputError
from spherere.storage.pairs import list_files
from spherere.storage.vocabularies.concepts import Concept, Link
from spherere.storage.vocabularies.rdf import read_graph
from tests.storage.pair_files import save, zipped
from tests.vocabulary.reading.shapes import concepts, names, read, refused, tree

EX = "http://example.org/"
PREFIXES = f"""# Our thesaurus
@prefix : <{EX}> .
@prefix skos: <{rdflib.SKOS}> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix owl: <{rdflib.OWL}> .
@prefix rdf: <{rdflib.RDF}> .
@prefix rdfs: <{rdflib.RDFS}> .
@prefix xsd: <{rdflib.XSD}> .
@prefix obo: <http://purl.obolibrary.org/obo/> .
@prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .
"""
SKOS = f"""{PREFIXES}
:scheme a skos:ConceptScheme; skos:prefLabel "Things"@en; skos:hasTopConcept :1, :4 .
:group a skos:Collection; skos:prefLabel "Shiny things"@en .
:us a :Publisher; skos:prefLabel "We"@en .
:Note rdfs:subClassOf rdfs:Resource .
:1 a skos:Concept; skos:prefLabel "planet"@en, "Planet"@DE; skos:narrower :2, :3 .
:2 a skos:Concept; skos:prefLabel "Mercury"@en, "Merkur"@de; skos:broader :1; skos:related :3, :5;
   skos:altLabel "Hermes"@en; skos:hiddenLabel "Mercurey"@en; skos:scopeNote "Not the metal"@en;
   skos:definition [ rdf:value "The first planet"@en ] .
:3 xl:prefLabel :venus; xl:altLabel [ xl:literalForm "morning\\n  star"@en ]; skos:related :2 .
:venus a xl:Label; xl:literalForm "Venus"@en .
:4 skos:prefLabel "metal"@en .
:5 skos:prefLabel "Mercury"@en; skos:broader :4, <http://elsewhere.org/Q11344> .
:6 a skos:Concept; rdfs:label "Pluto"@en; skos:broader :1; owl:deprecated true .
"""
OWL = f"""{PREFIXES}
<{EX}> a owl:Ontology; rdfs:label "Food" .
:hasTopping a owl:ObjectProperty; rdfs:label "has topping"; skos:prefLabel "topping" .
:Food a owl:Class; rdfs:subClassOf owl:Thing, obo:BFO_0000040 .
obo:BFO_0000040 a owl:Class .
:p1 a owl:Class; rdfs:label "pizza"; obo:IAO_0000115 "A flat bread"; rdfs:comment "Check this";
    oio:hasExactSynonym "pizza pie"; oio:hasBroadSynonym "pie";
    rdfs:subClassOf :Food, [ a owl:Restriction; owl:onProperty :hasTopping; owl:someValuesFrom :Food ] .
:CheesyPizza owl:equivalentClass [ owl:intersectionOf (:p1 [ a owl:Restriction ]) ] .
:ice_cream rdfs:subClassOf :Food; rdfs:comment "Frozen cream" .
:mine a :p1, owl:NamedIndividual; rdfs:label "my pizza" .
"""
XML = (
    f'<rdf:RDF xmlns:rdf="{rdflib.RDF}" xmlns:skos="{rdflib.SKOS}" xmlns:owl="{rdflib.OWL}">\n%s\n</rdf:RDF>'
)
DOG = f'<skos:Concept rdf:about="{EX}1"><skos:prefLabel>dog</skos:prefLabel></skos:Concept>'


def written(turtle, syntax):
    return rdflib.Graph().parse(data=turtle).serialize(format=syntax)


def test_skos(tmp_path):
    vocabulary = read(tmp_path, SKOS)
    assert list(names(vocabulary).values()) == [
        "planet", "Mercury/Hermes/Mercurey", "Venus/morning star", "metal", "Mercury", "Pluto",
    ]  # fmt: skip
    assert vocabulary.by_id[f"{EX}2"] == Concept(
        f"{EX}2",
        {"de": "Merkur", "en": "Mercury"},
        {"en": ("Hermes", "Mercurey")},
        {"en": "The first planet"},
    )
    assert tree(vocabulary) == ["Mercury < metal", "Mercury < planet", "Pluto < planet", "Venus < planet"]
    assert vocabulary.links == [Link(f"{EX}2", f"{EX}3", "related"), Link(f"{EX}2", f"{EX}5", "related")]
    assert [concept.label("en") for concept in vocabulary.concepts if concept.deprecated] == ["Pluto"]


def test_owl(tmp_path):
    vocabulary = read(tmp_path, OWL)
    assert concepts(vocabulary) == ["Cheesy Pizza", "Food", "ice cream", "pizza/pizza pie"]
    assert tree(vocabulary) == ["Cheesy Pizza < pizza", "ice cream < Food", "pizza < Food"]
    assert {concept.definition("") for concept in vocabulary.concepts} == {"", "A flat bread", "Frozen cream"}


@pytest.mark.parametrize("syntax", ["xml", "pretty-xml", "nt", "json-ld"])
def test_every_syntax_gives_the_same(tmp_path, syntax):
    assert read(tmp_path, written(SKOS, syntax)) == read(tmp_path, SKOS)


def test_the_order_of_triples_and_their_files_does_not_count(tmp_path):
    lines = written(OWL, "nt").splitlines(keepends=True)
    random.Random(0).shuffle(lines)
    labels = [line for line in lines if "#label" in line]
    rest = [line for line in lines if line not in labels]
    assert read(tmp_path, "".join(labels), "".join(rest)) == read(tmp_path, OWL)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.ttl.gz", gzip.compress(SKOS.encode(), mtime=0)),
        ("a.zip", zipped({"README.txt": "Hello", "a.ttl": SKOS})),
        ("a.ttl", SKOS.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.ttl", SKOS.encode("utf-16")),
    ],
    ids=["gzip", "zip", "windows", "utf-16"],
)
def test_packing_and_marks(tmp_path, name, content):
    assert read(tmp_path, content, name=name) == read(tmp_path, SKOS)


def test_json_ld_with_a_context_and_a_named_graph(tmp_path):
    context = {"@vocab": str(rdflib.SKOS), "@base": EX, "prefLabel": {"@container": "@language"}}
    top = {"@id": "1", "prefLabel": {"en": "animal"}, "narrower": [{"@id": "2", "prefLabel": {"en": "dog"}}]}
    assert tree(read(tmp_path, json.dumps({"@context": context, "@id": "g", "@graph": [top]}))) == [
        "dog < animal"
    ]


def test_an_escaped_pair_of_surrogates_is_one_character(tmp_path):
    assert concepts(read(tmp_path, PREFIXES + r':1 skos:prefLabel "\uD842\uDFB7" .')) == ["𠮷"]


def test_a_graph_keeps_its_literals_and_prefixes(tmp_path):
    turtle = f'{PREFIXES} :1 :p "2016-11-02T18:47:41.000Z"^^xsd:dateTime, "007"^^xsd:int, "soon"^^xsd:date .'
    graph = read_graph(*list_files(save(tmp_path, turtle)))
    assert sorted(map(str, graph.objects())) == ["007", "2016-11-02T18:47:41.000Z", "soon"]
    assert str(dict(graph.namespaces())["oio"]).endswith("oboInOwl#")
    assert rdflib.NORMALIZE_LITERALS
    assert read_graph(*list_files(save(tmp_path, "dog\tanimal\n"))) is None


def test_a_relative_iri_does_not_depend_on_the_folder(tmp_path):
    assert list(read(tmp_path, f"{PREFIXES} <#dog> a skos:Concept .", name="a.ttl").by_id) == [
        "file:///0-a.ttl#dog"
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{PREFIXES}\n:1 dc:title 'a' .", 'line 12: is not valid Turtle .*"dc:" not bound'),
        (f'{PREFIXES}\n:1 skos:prefLabel "dog .\n', "line 12: is not valid Turtle"),
        (f'{PREFIXES}\n:1 skos:prefLabel "dog"', "is not valid Turtle"),
        (f'{PREFIXES}\n:1 skos:prefLabel "é" .'.encode("latin-1"), "line 12: is not utf-8 text"),
        (XML % "<skos:Concept>", r"line 3: is not valid RDF/XML \(mismatched tag"),
        (XML % '<skos:Concept rdf:about="a" rdf:ID="b"/>', "line 2: is not valid RDF/XML"),
        ('{"@context": {},\n"@graph": [,]}', "line 2: is not valid JSON-LD"),
        ("<!DOCTYPE html>\n<html lang=en><body><br></body></html>", "a web page|not valid RDF/XML"),
        (
            f'<Ontology xmlns="{rdflib.OWL}"><Prefix name="a"/></Ontology>',
            "is in OWL/XML. Save it as RDF/XML",
        ),
        (f"Prefix(:=<{EX}>)\nOntology()", "is in OWL's functional"),
        (f"{PREFIXES} :a :b :c .", "holds no SKOS concept"),
        ("", "is empty"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    refused(tmp_path, content, message)


def test_an_absent_language_is_refused(tmp_path):
    refused(tmp_path, SKOS, "--language fr: .* has labels only in de, en", input={"language": "fr"})


def test_entities_abbreviate_but_do_not_swell(tmp_path):
    prolog = f'<!DOCTYPE rdf:RDF [<!ENTITY ex "{EX}"> <!ENTITY one "&ex;1">%s]>'
    assert list(read(tmp_path, prolog % "" + XML % DOG.replace(f"{EX}1", "&one;")).by_id) == [f"{EX}1"]
    doubling = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};">' for n in range(20))
    refused(tmp_path, prolog % doubling + XML % DOG, "the entity e.* is over 10,000 characters")


@pytest.fixture(params=["server", "file"])
def elsewhere(request, tmp_path):
    """The URL of a document that must stay unread."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    if request.param == "file":
        (tmp_path / "other").write_text(SKOS)
        yield (tmp_path / "other").as_uri()
        return
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/other"
        server.shutdown()
    assert not asked


def test_imports_are_not_followed(tmp_path, elsewhere):
    imports = f'<owl:Ontology rdf:about="{EX}"><owl:imports rdf:resource="{elsewhere}"/></owl:Ontology>'
    for content in (
        XML % (imports + DOG),
        f'<!DOCTYPE rdf:RDF SYSTEM "{elsewhere}">' + XML % DOG,
        f'{PREFIXES} : owl:imports <{elsewhere}> . :1 skos:prefLabel "dog" .',
        f"format-version: 1.2\nimport: {elsewhere}\n\n[Term]\nid: X:1\nname: dog\n",
    ):
        assert concepts(read(tmp_path, content)) == ["dog"]


def test_contexts_and_entities_elsewhere_are_refused(tmp_path, elsewhere):
    scoped = {"p": {"@id": EX, "@context": elsewhere}}
    for context in (elsewhere, [{}, [elsewhere]], {"@import": elsewhere}, scoped):
        for document in ({"@context": context, "p": {}}, [{"@id": EX, EX: {"@context": context, "p": {}}}]):
            refused(tmp_path, json.dumps(document), "its context is at .*, which is not fetched")
    for entity in (f'<!ENTITY a SYSTEM "{elsewhere}">', f'<!ENTITY % a SYSTEM "{elsewhere}"> %a;'):
        content = f"<!DOCTYPE rdf:RDF [{entity}]>" + XML % DOG.replace("dog", "&a;")
        refused(tmp_path, content, "line 1: the entity a is in another file")
        with pytest.raises(InputError, match="not fetched"):
            read_graph(*list_files(save(tmp_path, content)))
