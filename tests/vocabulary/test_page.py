import csv
import io
import random
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect

from spherere.config import Config
from spherere.storage.location import Location
from spherere.storage.output import FORMAT, MANIFEST
from spherere.storage.pairs import list_files
from spherere.storage.pairs.spreadsheet import guarded
from spherere.storage.vocabularies.concepts import Concept, Vocabulary, Wording
from spherere.vocabulary import results
from spherere.vocabulary.decisions import read_decisions
from spherere.vocabulary.growth import grow
from spherere.vocabulary.page import draw_page

BASE = "https://example.org/"
# An id's last part, with the label and the parents. Two cranes, and a seaplane with two parents.
KNOWN = {
    "vehicle": ("vehicle", []),
    "car": ("car", ["vehicle"]),
    "boat": ("boat", ["vehicle"]),
    "aircraft": ("aircraft", ["vehicle"]),
    "seaplane": ("seaplane", ["aircraft", "boat"]),
    "ferry": ("ferry", ["boat"]),
    "bird": ("bird", []),
    "crane1": ("crane", ["bird"]),
    "crane2": ("crane", ["vehicle"]),
}
# A term, a role, the other end (an id's last part, or a new term) and the confidence.
SUGGESTED = [
    ("canoe", "parent", "boat", 0.95),
    ("canoe", "parent", "vehicle", 0.3),
    ("canoe", "link", "ferry", 0.2),
    ("dugout", "label", "canoe", 0.6),
    ("dugout", "parent", "boat", 0.5),
    ("kayak", "parent", "canoe", 0.9),
    ("kayak", "parent", "boat", 0.4),
    ("automobile", "label", "car", 0.8),
    ("automobile", "parent", "vehicle", 0.1),
    ("derrick", "parent", "crane1", 0.7),
    ("derrick", "parent", "crane2", 0.6),
    ("ship", "parent", "vehicle", 0.5),
    ("ship", "child", "ferry", 0.4),
]
LISTED = ["canoe", "dugout", "kayak", "automobile", "derrick", "ship", "zeppelin"]
QUOTE = "A <b>canoe</b> is a boat.</script>"
HIERARCHY, SYNONYMY = Wording("broader"), Wording("synonym")


class Job:
    """The results of a made-up discovery."""

    def __init__(self, known=KNOWN, suggested=SUGGESTED, listed=LISTED, wording=(HIERARCHY, SYNONYMY)):
        self.known, self.wording = known, wording
        rows = {key: row for row, key in enumerate(known)}
        concepts = [
            (BASE + key, label, [f"{label} (old)"], f"Known {key}.", [rows[parent] for parent in parents])
            for key, (label, parents) in known.items()
        ]
        best_first = sorted(suggested, key=lambda row: -row[3])
        named = {term: other for term, role, other, sure in suggested if role == "label" and sure > 0.5}
        terms = [
            (term, "label" if term in named else "new concept", *self.end(named.get(term, term)), 0.9, "New.")
            for term in listed
        ]
        self.tables = [
            table(results.SUGGESTIONS, [self.suggestion(*row) for row in best_first]),
            table(results.TERMS, terms),
            table(results.CONCEPTS, concepts),
        ]
        self.summary = {
            "vocabulary": "things.ttl",
            "language": "en",
            "wording": {"hierarchy": wording[0]._asdict(), "synonymy": wording[1]._asdict()},
            "thresholds": [
                {
                    "relation": "broader",
                    "confidence": 0.9,
                    "suggestions": 2,
                    "precision": 0.82,
                    "rehearsed": 41,
                }
            ],
            "expected_precision": {"10": 0.75, "100": float("nan")},
        }

    def end(self, key):
        return (self.known[key][0], BASE + key) if key in self.known else (key, None)

    def suggestion(self, term, role, other, confidence):
        relation, turned = {"label": self.wording[1], "link": Wording("related")}.get(role, self.wording[0])
        ends = [(term, None), self.end(other)]
        subject, object_ = ends[::-1] if turned != (role == "child") else ends
        sentence = QUOTE if (term, other) == ("canoe", "boat") else None
        return (
            term,
            subject[0],
            object_[0],
            relation,
            confidence,
            ["ferry"],
            subject[1],
            object_[1],
            role,
            "",
            sentence,
        )

    def page(self):
        return draw_page(*self.tables, self.summary)

    def grown(self, sheet):
        vocabulary = Vocabulary(
            [Concept(BASE + key, {"en": label}) for key, (label, _) in self.known.items()],
            [(BASE + key, BASE + parent) for key, (_, parents) in self.known.items() for parent in parents],
            hierarchy=self.wording[0],
            synonymy=self.wording[1],
        )
        config = Config()
        return grow(vocabulary, read_decisions(list_files([str(sheet)]), config.input), config).vocabulary


def table(schema, rows):
    return pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)


class Editor:
    """Someone at the page."""

    def __init__(self, page, folder):
        self.page, self.folder = page, folder

    def open(self, job, name="report.html"):
        (self.folder / name).write_bytes(job.page())
        self.page.goto((self.folder / name).as_uri())
        return self

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def choose(self, key, query, keys="Enter"):
        self.press(key)
        self.page.keyboard.insert_text(query)
        self.press(keys)

    def select(self, term):
        self.page.locator("#queue .name").get_by_text(term, exact=True).click()

    def text(self, selector):
        return self.page.locator(selector).text_content().replace("\u2068", "").replace("\u2069", "")

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def tree(self):
        """The path of each row on view, as the levels tell it to a screen reader."""
        paths, path = [], []
        for level, name in self.page.locator("[role=treeitem]").evaluate_all(
            "rows => rows.map(row => [Number(row.ariaLevel), row.querySelector('.name').textContent])"
        ):
            path = [*path[: level - 1], name]
            paths.append(" > ".join(path))
        return paths

    def download(self):
        with self.page.expect_download() as download:
            self.page.click("#download")
        download.value.save_as(file := self.folder / download.value.suggested_filename)
        return file

    def decided(self):
        return [(row["subject"], row["object"], row["decision"]) for row in rows_of(self.download())]

    def load(self, file, said):
        self.page.set_input_files("#file", file)
        expect(self.page.locator("#said")).to_contain_text(said)


def rows_of(file):
    return list(csv.DictReader(io.StringIO(file.read_bytes().decode("utf-8-sig"), newline="")))


@pytest.fixture
def editor(browser, tmp_path):
    context, problems, requests = browser.new_context(viewport={"width": 1366, "height": 900}), [], []
    context.set_default_timeout(15_000)
    page = context.new_page()
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda message: problems.append(message))
    page.on("request", lambda request: requests.append(request.url))
    yield Editor(page, tmp_path)
    context.close()
    assert problems == []
    assert all(url.startswith(tmp_path.as_uri()) for url in requests)


def test_a_suggestion_quotes_its_sentence_as_text(editor):
    editor.open(Job())
    assert editor.text("#detail li:first-child blockquote") == QUOTE
    assert len(editor.texts("blockquote")) == 1


def test_a_term_stands_among_its_siblings_beside_its_alternatives(editor):
    editor.open(Job())
    assert editor.texts("#queue .name") == LISTED
    assert [path for path in editor.tree() if path.startswith("vehicle > boat >")] == [
        "vehicle > boat > canoe",
        "vehicle > boat > canoe > dugout",
        "vehicle > boat > canoe > kayak",
        "vehicle > boat > ferry",
        "vehicle > boat > seaplane",
    ]
    assert editor.texts("#detail li .name") == ["boat", "vehicle", "ferry"]
    first = editor.text("#detail li[aria-current=true]")
    assert all(part in first for part in ("0.95", "vehicle", "Known boat.", "Supported by ferry", "82%"))
    assert editor.text("#expected") == "Precision to expect: 75% of the best 10."
    editor.page.click("#show-precision")
    assert editor.texts("#thresholds td") == ["broader", "≥ 0.9", "2", "82%", "41"]


def test_the_tree_follows_decisions_and_their_undoing(editor):
    editor.open(Job()).press("r")
    assert "vehicle > canoe > kayak" in editor.tree()
    editor.press("r")
    assert editor.text("#detail h2") == "dugout"
    assert "vehicle > boat > dugout" in editor.tree()  # and no longer a label of what is left out
    assert editor.text("#progress") == "1 of 7 decided: 0 accepted, 1 rejected"
    editor.press("u Control+z")
    assert "vehicle > boat > canoe > kayak" in editor.tree()
    editor.press("Shift+Digit1 Shift+Digit2")
    assert {"vehicle > boat > canoe", "vehicle > canoe"} <= set(editor.tree())
    editor.press("2")
    assert editor.decided() == [("canoe", "vehicle", "accept")]


@pytest.mark.parametrize("wording", [(HIERARCHY, SYNONYMY), (Wording("has kind", True), Wording("UF", True))])
def test_the_export_reads_the_download(editor, wording):
    editor.open(job := Job(wording=wording)).press("a a")
    editor.choose("p", "boat")  # a suggestion, so its row keeps the confidence
    editor.press("n a r a Shift+Digit2")
    editor.choose("l", "vehicle")
    editor.press("u a")
    editor.choose("p", "crane", "ArrowDown Enter")
    editor.choose("p", "kayak")
    sheet = editor.download()
    assert sheet.read_bytes().startswith(f"\ufeff{','.join(results.REVIEW_HEADER)}\r\n".encode())
    assert [(row["new term"], row["decision"], row["confidence"]) for row in rows_of(sheet)] == [
        ("canoe", "accept", "0.95"),
        ("dugout", "accept", "0.6"),
        ("kayak", "accept", "0.4"),
        ("automobile", "accept", "0.8"),
        ("derrick", "reject", "0.7"),
        ("derrick", "accept", "0.6"),
        ("ship", "accept", "0.4"),
        ("ship", "accept", "0.5"),
        ("zeppelin", "accept", ""),
        ("zeppelin", "accept", ""),
    ]
    grown = job.grown(sheet)
    new = {concept.label("en"): concept for concept in grown.concepts[len(KNOWN) :]}
    names = {BASE + key: key for key in KNOWN} | {concept.id: label for label, concept in new.items()}
    links = {(names[child], names[parent]) for child, parent in grown.broader}
    assert links - {(key, parent) for key, (_, parents) in KNOWN.items() for parent in parents} == {
        ("canoe", "boat"),
        ("kayak", "boat"),
        ("derrick", "crane2"),
        ("ship", "vehicle"),
        ("ferry", "ship"),
        ("zeppelin", "crane2"),
        ("zeppelin", "kayak"),
    }
    assert grown.by_id[f"{BASE}car"].other_labels("en") == ["automobile"]
    assert new["canoe"].other_labels("en") == ["dugout"]
    assert new["canoe"].definition("en") == "New."

    written = sheet.read_bytes()
    editor.page.evaluate("localStorage.clear()")
    editor.page.reload()
    editor.load(sheet, "Loaded the decisions on 7 terms.")
    assert editor.download().read_bytes() == written


def test_the_mouse_does_what_the_keys_do(editor):
    page = editor.open(job := Job()).page
    page.get_by_role("button", name="Reject: under boat").click()
    page.get_by_role("button", name="Accept: related → ferry").click()
    page.dblclick("#accept")
    assert editor.text("#progress").startswith("1 of 7")
    editor.select("zeppelin")
    page.get_by_role("treeitem", name="vehicle").locator(".twisty").click()
    page.get_by_role("treeitem", name="aircraft").click()
    page.get_by_role("button", name="Make the term its label").click()
    assert "vehicle > aircraft > zeppelin" in editor.tree()
    assert editor.decided() == [
        ("canoe", "boat", "reject"),
        ("canoe", "ferry", "accept"),
        ("canoe", "vehicle", "accept"),
        ("zeppelin", "aircraft", "accept"),
    ]
    assert job.grown(editor.download()).by_id[f"{BASE}aircraft"].other_labels("en") == ["zeppelin"]


def test_nothing_is_accepted_unseen(editor):
    page = editor.open(Job()).page
    editor.press("j j k d")
    assert "Nothing has been decided" in editor.text("#said")
    for _ in range(4):
        page.keyboard.down("a")
    page.keyboard.up("a")
    editor.press("/ a r 1")
    assert editor.decided() == [("dugout", "canoe", "accept")]


def test_search_filters_and_the_arrows_in_the_tree(editor):
    page = editor.open(Job()).page
    page.fill("#search", "CANOÉ")
    assert editor.texts("#queue .name") == ["canoe", "dugout", "kayak"]
    page.select_option("#filter", "Undecided")
    editor.press("Enter a")
    assert editor.texts("#queue .name") == ["dugout", "kayak"]
    page.fill("#search", "")
    page.select_option("#order", "By branch")
    assert editor.texts("#queue .name") == ["derrick", "dugout", "kayak", "automobile", "ship", "zeppelin"]
    editor.press("Enter")
    editor.choose("f", "old seapl")
    assert "Also under boat" in editor.text("#peek")
    editor.press("ArrowLeft ArrowLeft ArrowDown ArrowRight ArrowDown Enter")
    assert editor.text("#detail h2") == "canoe"
    active = page.get_attribute("#tree", "aria-activedescendant")
    assert page.locator(f"#{active}").aria_snapshot().startswith('- treeitem "accepted canoe new"')


def test_decisions_outlast_a_rerun_and_stay_with_their_job(editor):
    editor.open(Job()).press("a r")
    editor.choose("p", "ferry")
    made = editor.decided()
    editor.open(Job(listed=LISTED[:-1]), "other.html")
    assert editor.text("#progress").startswith("0 of 6")
    editor.open(Job(dict(reversed(KNOWN.items())), SUGGESTED[1:], LISTED[::-1]))
    assert sorted(editor.decided()) == sorted(made)


def test_two_tabs_keep_each_others_decisions(editor):
    editor.open(Job())
    second = Editor(editor.page.context.new_page(), editor.folder).open(Job())
    second.press("End k a")
    expect(editor.page.locator("#progress")).to_contain_text("1 of 7")
    editor.press("a")
    expect(second.page.locator("#progress")).to_contain_text("2 of 7")


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("Object.defineProperty(window, 'localStorage', {get() { throw Error() }})", "is unavailable"),
        ("Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') }", "is full"),
    ],
)
def test_without_storage_it_warns_and_still_downloads(editor, script, cause):
    editor.page.add_init_script(script)
    editor.open(Job()).press("a")
    assert cause in editor.page.get_by_role("alert").inner_text()
    assert editor.decided() == [("canoe", "boat", "accept")]


def test_loading_takes_what_fits_and_says_what_did_not(editor, tmp_path):
    editor.open(Job()).press("a")
    (file := tmp_path / "sheet.csv").write_bytes(b"PK\x03\x04\xff")
    editor.load(file, "is not a review")
    file.write_text(
        "new term;subject;relation;object;decision\n"
        "canoe;canoe;broader;vehicle;Accept\nkayak;kayak;broader;boat;\nraft;raft;broader;boat;accept"
    )
    editor.load(file, "Loaded the decisions on 1 term. Left out 1 row")
    assert editor.decided() == [("canoe", "vehicle", "accept")]
    editor.press("u")
    assert editor.decided() == [("canoe", "boat", "accept")]


def test_text_stays_text(editor):
    terms = [
        "</script><script>alert(1)</script>", "<!--<script>", '<img src=x onerror="alert(1)">', "__proto__",
        "constructor", "=1+1", "'70s", "TRUE", "78", 'a, "b"; c', "two\nlines", "قارب", "/* include data */",
    ]  # fmt: skip
    known = {f"k{at}": (f"{term} known", []) for at, term in enumerate(terms)}
    job = Job(known, [(term, "parent", f"k{at}", 0.5) for at, term in enumerate(terms)], terms)
    job.summary["vocabulary"] = terms[0]
    editor.open(job).press("a " * len(terms))
    editor.page.reload()
    assert editor.texts("#queue .name") == terms
    assert editor.text("#vocabulary") == terms[0]
    sheet = editor.download()
    assert [row["subject"] for row in rows_of(sheet)] == [guarded(term) for term in terms]
    grown = job.grown(sheet)
    assert [concept.label("en").split() for concept in grown.concepts[len(terms) :]] == [
        term.split() for term in terms
    ]
    editor.load(sheet, f"Loaded the decisions on {len(terms)} terms.")
    assert "Left out" not in editor.text("#said")


def test_cycles_are_shown_and_never_made(editor):
    known = {
        "a": ("a", ["b"]),
        "b": ("b", ["a", "top"]),
        "top": ("top", []),
        "c": ("c", ["d"]),
        "d": ("d", ["c"]),
    }
    suggested = [("x", "parent", "y", 0.9), ("y", "parent", "x", 0.8), ("y", "parent", "a", 0.1)]
    editor.open(Job(known, [*suggested, ("z", "parent", "d", 0.5)], ["x", "y", "z"])).page.check("#all-new")
    assert {"top > b > a > y > x", "c > d > z", "c > d > c"} <= set(editor.tree())
    editor.press("a 1")
    assert editor.text("#said") == "“y” under “x” would make a loop."
    editor.choose("p", "x")
    assert editor.text("#picker-note") == "“x” would make a loop."


def test_no_run_of_keys_makes_a_sheet_that_the_export_refuses(editor):
    chance, terms = random.Random(11), [f"t{at}" for at in range(6)]
    suggested = [
        (term, role, other, chance.random())
        for term in terms
        for role, count in (("parent", 3), ("label", 2), ("child", 2), ("link", 1))
        for other in chance.sample([each for each in [*terms, "boat", "ferry"] if each != term], count)
    ]
    editor.open(job := Job(suggested=suggested, listed=terms)).page.check("#all-new")
    keys = ["a", "r", "Shift+R", "u", "c", "j", "k", "k", *"12345678", "Shift+Digit2", "Shift+Digit3"]
    for _ in range(8):
        editor.press(" ".join(chance.choices(keys, k=15)))
        assert set(terms) <= {path.split(" > ")[-1] for path in editor.tree()}
        job.grown(editor.download())


def test_a_flat_vocabulary_and_terms_without_suggestions(editor):
    job = Job({"car": ("car", [])}, [("road", "link", "car", 0.5)], ["road", "☃", "car"])
    job.tables[1] = job.tables[1].set_column(1, "status", [["new concept", "unreadable", "known"]])
    job.summary |= {"thresholds": [], "expected_precision": {}}
    editor.open(job).press("a")
    assert editor.tree() == ["car", "Without a place", "Without a place > ☃", "Without a place > road"]
    assert "has no vector" in editor.text("#detail")
    assert "not measured" in editor.text("#expected")
    editor.page.select_option("#filter", "Already known")
    assert "already, as “car”" in editor.text("#detail")
    editor.press("a r Shift+R 1 p")
    assert editor.decided() == [("road", "car", "accept")]
    editor.open(Job({}, [], [])).press("a r j n p u c 1")
    assert editor.text("#detail") == "The list holds no terms."


def test_only_the_rows_in_view_are_drawn(editor):
    terms = [f"term {at}" for at in range(5000)]
    editor.open(Job(KNOWN, [(term, "parent", "boat", 0.5) for term in terms], terms)).press("End a")
    assert editor.decided() == [("term 4999", "boat", "accept")]
    assert editor.page.locator("*").count() < 1000


def test_drawing_needs_no_heavy_library():
    code = "import sys, spherere.vocabulary.page; assert not {'torch', 'pygal'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_report_draws_the_page_again(command, tmp_path):
    job, names = Job(), [results.SUGGESTIONS_FILE, results.TERMS_FILE, results.CONCEPTS_FILE]
    for name, contents in zip(names, job.tables, strict=True):
        pq.write_table(contents, tmp_path / name)
    job.summary["expected_precision"] = {}
    (Location.of(tmp_path) / "metrics.json").write_json(job.summary)
    manifest = Location.of(tmp_path) / MANIFEST
    manifest.write_json({"format": FORMAT, "job": "discover", "files": names})
    command("report", tmp_path)
    assert (tmp_path / "report.html").read_bytes() == job.page()
    (tmp_path / names[1]).unlink()
    assert "lacks terms.parquet" in command("report", tmp_path, code=2)
    manifest.write_json({"format": 1, "job": "discover", "files": names[:1]})
    assert "earlier spherere" in command("report", tmp_path, code=2)
