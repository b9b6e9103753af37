import csv

import numpy as np
import pyarrow.parquet as pq
import pytest
import rdflib
from rdflib import SKOS

import spherere
from spherere.cli import main
from spherere.vocabulary.discovery import inputs
from spherere.vocabulary.results import REVIEW_HEADER, SUGGESTIONS, TERMS
from tests.tiny_encoder import save_tiny_encoder
from tests.vocabulary.thesaurus import BASE, make_thesaurus
from tests.world import metrics, read_rows, write_rows


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return make_thesaurus(tmp_path_factory.mktemp("thesaurus"))


@pytest.fixture(scope="module")
def found(spark, made):
    assert main(list(map(str, made.arguments(made.folder / "found")))) == 0
    return made.folder / "found"


def rows(folder, name="suggestions"):
    return pq.read_table(folder / f"{name}.parquet").to_pylist()


def first_parents(folder):
    return {row["term"]: row for row in reversed(rows(folder)) if row["role"] == "parent"}


def is_right(made, row):
    subject, object_ = (made.synonyms.get(row[end], row[end]) for end in ("subject", "object"))
    if row["role"] == "label":
        return subject == object_
    parent = made.parents.get(subject)
    return object_ in (parent, made.parents.get(parent))


def test_new_concepts_are_placed_under_known_and_new_ones(found, made):
    first = first_parents(found)
    assert np.mean([is_right(made, first[term]) for term in made.parents]) > 0.85
    pairs = {(row["subject"], row["object"]) for row in rows(found) if not row["object_id"]}
    under_new = [pair for pair in made.parents.items() if pair[1] in made.parents]
    assert np.mean([pair in pairs for pair in under_new]) > 0.7
    best = next(
        row for row in first.values() if row["supported_by"] and row["object_id"] and row["confidence"] > 0.8
    )
    graph = rdflib.Graph().parse(made.folder / "known.ttl")
    assert best["object_id"] == str(BASE[best["object"]])
    assert best["path"].split(" > ")[-1] == best["object"]
    assert all((BASE[each], SKOS.broader, BASE[best["object"]]) in graph for each in best["supported_by"])


def test_each_term_is_a_new_concept_or_a_label(found, made):
    terms = {row["term"]: row for row in rows(found, "terms")}
    assert np.mean([terms[label]["concept"] == name for label, name in made.synonyms.items()]) > 0.9
    assert np.mean([terms[name]["status"] == "new concept" for name in made.parents]) > 0.95
    assert [row["status"] for row in terms.values()][-2:] == ["unreadable", "known"]
    assert ("unreadable",) in read_rows(found / "unplaced.txt")


def test_a_definition_finds_the_parent_of_a_term_whose_vector_says_nothing(found, made):
    """Few concepts here teach that, so a chance neighbour comes first for about half the seeds."""
    parents = [row["object"] for row in rows(found) if (row["term"], row["role"]) == ("stranger", "parent")]
    assert made.parents["stranger"] in parents[:2]


def test_a_deprecated_concept_is_not_suggested_and_homonyms_stay_apart(found):
    concepts = {row["id"]: row["label"] for row in rows(found, "_concepts")}
    assert str(BASE.retired) not in {*concepts, *(row["object_id"] for row in rows(found))}
    assert str(BASE[concepts[str(BASE.homonym)]]) in concepts


def test_the_printed_precision_is_the_real_one(found, made):
    promised = [each for each in metrics(found)["thresholds"] if each["confidence"] == 0.5]
    assert [each["relation"] for each in promised] == ["broader", "synonym"]
    for each in promised:
        above = [
            row for row in rows(found) if row["relation"] == each["relation"] and row["confidence"] >= 0.5
        ]
        assert len(above) == each["suggestions"]
        assert each["precision"] == pytest.approx(np.mean([is_right(made, row) for row in above]), abs=0.1)


def test_a_corpus_places_a_term_and_is_quoted(found, made, command, tmp_path):
    """The stranger has no definition here, and its vector says nothing."""
    links = rdflib.Graph().parse(made.folder / "known.ttl").subject_objects(SKOS.broader)
    stated = [(x.removeprefix(BASE), y.removeprefix(BASE)) for x, y in sorted(links)]
    stated.append(("stranger", made.parents["stranger"]))
    text = write_rows(tmp_path / "text.txt", [(f"=We like {y}s such as {x}s.",) for x, y in stated])
    write_rows(made.folder / "names.tsv", [("term",), *((term,) for term in made.parents)])
    assert "The corpus's" in command(*made.arguments(tmp_path / "out", "names.tsv"), "--corpus", text)
    best = first_parents(tmp_path / "out")["stranger"]
    assert (best["object"], best["sentence"]) == (
        stated[-1][1],
        f"=We like {stated[-1][1]}s such as strangers.",
    )
    assert "'" + best["sentence"] in [row[-1] for row in read_rows(tmp_path / "out/suggestions.tsv")]
    assert not any(row["sentence"] for row in rows(found))


def test_the_tables_keep_their_columns(found):
    assert [pq.read_schema(found / f"{name}.parquet") for name in ("suggestions", "terms")] == [
        SUGGESTIONS,
        TERMS,
    ]
    header, best, *_ = read_rows(found / "suggestions.tsv")
    assert header == ("subject", "object", "relation", "confidence", "subject_id", "object_id")
    assert best[:3] == tuple(rows(found)[0][name] for name in header[:3])


def test_a_second_run_redoes_nothing(found, made, command):
    before = rows(found)
    assert "Precision to expect" in command(*made.arguments(found))
    assert all(stage["reused"] for stage in metrics(found)["stages"].values())
    assert rows(found) == before


def test_python_gives_the_same_from_terms_in_memory(found, made, tmp_path):
    terms = dict(read_rows(made.folder / "terms.tsv")[1:])
    result = spherere.discover(
        made.folder / "known.ttl", list(terms), tmp_path, definitions=made.definitions, settings=made.settings
    )
    assert result.suggestions.to_pylist() == rows(found)
    assert result.terms.to_pylist() == rows(found, "terms")


@pytest.mark.parametrize("workers", [1, 2])
def test_a_reranker_that_has_learnt_nothing_changes_little(found, made, command, tmp_path, workers):
    encoder = f"--set=discovery.reranker={save_tiny_encoder(tmp_path / 'encoder')}"
    command(*made.arguments(tmp_path / "out"), "--preset=accurate", encoder, f"--workers={workers}")
    before, after = first_parents(found), first_parents(tmp_path / "out")
    assert metrics(tmp_path / "out")["stages"]["train_reranker"]["blocks"] == workers
    assert before != after
    assert np.mean([is_right(made, after[term]) for term in made.parents]) > 0.8


def test_the_user_can_say_that_all_are_new_concepts(spark, made, command, tmp_path):
    known = read_rows(made.folder / "terms.tsv")[-1][0]
    terms = [("term", "definition"), *((label, "") for label in made.synonyms), (known, "another sense")]
    command(*made.arguments(tmp_path / "out", write_rows(tmp_path / "terms.tsv", terms)), "--all-new")
    assert {row["status"] for row in rows(tmp_path / "out", "terms")} == {"new concept"}
    assert "label" not in {row["role"] for row in rows(tmp_path / "out")}


def test_decisions_reach_the_next_round_and_the_export(found, made, command, tmp_path):
    placed = [
        row for row in first_parents(found).values() if row["term"] in made.parents and row["object_id"]
    ]
    label = next(row for row in rows(found) if row["role"] == "label" and row["object_id"])
    decided = [(placed[0], "accept"), (placed[1], "reject"), (label, "reject")]
    with (tmp_path / "review.csv").open("w", newline="") as file:
        sheet = csv.DictWriter(file, REVIEW_HEADER, extrasaction="ignore")
        sheet.writeheader()
        sheet.writerows(
            {"new term": row["term"], "object id": row["object_id"], "decision": mark} | row
            for row, mark in decided
        )
    command(*made.arguments(tmp_path / "out"), "--review", tmp_path / "review.csv")
    terms = {row["term"]: row for row in rows(tmp_path / "out", "terms")}
    assert terms[placed[0]["term"]]["status"] == "known"
    assert terms[label["term"]]["concept"] != label["object"]
    again = {(row["subject"], row["object"], row["relation"]) for row in rows(tmp_path / "out")}
    assert not again & {(row["subject"], row["object"], row["relation"]) for row, _ in decided}
    assert placed[1]["term"] in first_parents(tmp_path / "out")
    vocabulary = ["--vocabulary", made.folder / "known.ttl", "--review", tmp_path / "review.csv"]
    command("export", "skos", *vocabulary, "--additions-only", "--output", tmp_path / "added.ttl")
    added = rdflib.Graph().parse(tmp_path / "added.ttl")
    concept = rdflib.URIRef(terms[placed[0]["term"]]["concept_id"])
    assert list(added.subject_objects(SKOS.broader)) == [(concept, rdflib.URIRef(placed[0]["object_id"]))]


def small_sheet(made, relation):
    """Three known concepts with their children, and a new child of each."""
    graph, inner = rdflib.Graph().parse(made.folder / "known.ttl"), set(made.parents.values())
    new = [
        (parent, term)
        for term, parent in made.parents.items()
        if parent not in made.parents and term not in inner
    ][:3]
    children = ((parent, child) for parent, _ in new for child in graph.subjects(SKOS.broader, BASE[parent]))
    return sorted((parent, child.removeprefix(BASE), relation) for parent, child in children), new


def test_a_small_sheet_keeps_its_own_wording_and_finds_no_synonyms(spark, made, tmp_path):
    sheet, new = small_sheet(made, "has kind")
    settings = made.settings | {"relations": {"has kind": {"direction": "broad_first", "skos": "broader"}}}
    result = spherere.discover(sheet, [term for _, term in new], tmp_path, settings=settings)
    assert result.terms["status"].to_pylist() == ["new concept"] * 3
    best = {(row["subject"], row["object"], row["relation"]) for row in result.suggestions.to_pylist()[:3]}
    assert best == {(*pair, "has kind") for pair in new}


def test_too_few_concepts_are_refused(spark, made, tmp_path):
    sheet, new = small_sheet(made, "goes with")
    with pytest.raises(spherere.InputError, match="has 5 concepts, which is too few"):
        spherere.discover(sheet[:4], [new[0][1]], tmp_path, settings=made.settings)


def test_what_reading_assumes_is_logged_once(spark, made, tmp_path, caplog):
    sheet, new = small_sheet(made, "goes with")
    spherere.discover(sheet, [new[0][1]], tmp_path, settings=made.settings)
    assert len([message for message in caplog.messages if "goes with is taken for" in message]) == 1


def test_a_list_that_is_all_known_gets_no_suggestions(spark, made, command, tmp_path):
    terms = write_rows(tmp_path / "terms.txt", [read_rows(made.folder / "terms.tsv")[-1][:1]])
    assert "1 known" in command(*made.arguments(tmp_path / "out", terms))
    assert rows(tmp_path / "out") == []


def test_definitions_of_nothing_are_refused(spark, made, command, tmp_path):
    file = write_rows(tmp_path / "definitions.tsv", [("term", "definition"), ("nobody", "is not there")])
    assert "defines none" in command(*made.arguments(tmp_path / "out"), "--definitions", file, code=2)


def test_too_many_terms_are_refused(made, monkeypatch):
    from spherere.config import Config
    from spherere.storage.pairs import list_files

    monkeypatch.setattr(inputs, "MAX_ENTRIES", 100)
    files = inputs.DiscoveryFiles(
        *(list_files([str(made.folder / name)]) for name in ("known.ttl", "terms.tsv"))
    )
    with pytest.raises(spherere.InputError, match="the limit is 100 together"):
        inputs.read_given(files, Config())
