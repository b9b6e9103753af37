import networkx as nx
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st
from rdflib import SKOS

from spherere.vocabulary.skos import Link, build_scheme
from tests.world import write_rows


@pytest.fixture
def export(command, tmp_path):
    def run(rows, *options):
        command(
            "export",
            "skos",
            "--pairs",
            write_rows(tmp_path / "sheet.tsv", rows),
            "--output",
            tmp_path / "out.ttl",
            *options,
        )
        graph = rdflib.Graph().parse(tmp_path / "out.ttl")
        labels = {
            concept: "/".join(
                sorted(
                    map(
                        str, [*graph.objects(concept, SKOS.prefLabel), *graph.objects(concept, SKOS.altLabel)]
                    )
                )
            )
            for concept in graph.subjects(rdflib.RDF.type, SKOS.Concept)
        }
        return set(labels.values()), lambda link: {
            (labels[x], labels[y]) for x, y in graph.subject_objects(link)
        }

    return run


TERM = st.sampled_from("abcdefg")


@given(
    st.lists(
        st.builds(Link, TERM, TERM, st.sampled_from(["broader", "broader", "altLabel", "related"])),
        max_size=25,
    )
)
def test_the_hierarchy_has_no_cycle_and_no_implied_link(links):
    scheme = build_scheme(links)
    assert nx.is_directed_acyclic_graph(scheme.broader)
    assert set(nx.transitive_reduction(scheme.broader).edges) == set(scheme.broader.edges)
    assert not any(
        nx.has_path(scheme.broader, x, y) or nx.has_path(scheme.broader, y, x) for x, y, _ in scheme.other
    )


def test_synonyms_are_not_chained_through_an_ambiguous_term(export):
    synonyms = [("bus", "coach"), ("coach", "stroller"), ("car", "auto"), ("car", "motorcar")]
    parents = [("bus", "vehicle"), ("stroller", "cart"), ("auto", "vehicle"), ("motorcar", "vehicle")]
    concepts, links = export(
        [(*pair, "synonym") for pair in synonyms] + [(*pair, "hypernym") for pair in parents]
    )
    assert concepts == {"bus/coach", "coach/stroller", "auto/car/motorcar", "vehicle", "cart"}
    assert links(SKOS.broader) == {
        ("bus/coach", "vehicle"),
        ("coach/stroller", "cart"),
        ("auto/car/motorcar", "vehicle"),
    }


def test_labels_map_to_properties_and_terms_stay_text(export):
    odd = '"> . <a> <b> "c'
    rows = [
        ("animal", odd, "covers"),
        ("dog", "paw", "part"),
        ("hot", "cold", "antonym"),
        ("a", "b", "random"),
    ]
    settings = (
        "covers.skos=broader",
        "covers.direction=broad_first",
        "part.skos=http://purl.org/dc/terms/hasPart",
    )
    concepts, links = export(rows, *(f"--set=relations.{setting}" for setting in settings))
    assert links(SKOS.broader) == {(odd, "animal")}
    assert links(rdflib.DCTERMS.hasPart) == {("dog", "paw")}
    assert links(SKOS.related) == {("hot", "cold"), ("cold", "hot")}
    assert "a" not in concepts
