import numpy as np
import pytest
from sklearn.manifold import trustworthiness

from spherere.evaluation.report.layout import layout
from spherere.method.arrays import unit
from tests.world import SCRIPT, write_rows


@pytest.fixture
def opened(browser):
    page, problems, requests = browser.new_page(), [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda message: problems.append(message))
    page.on("request", lambda request: requests.append(request.url))

    def open_report(file):
        assert file.stat().st_size < 5e6
        page.goto(file.as_uri())
        return page

    yield open_report
    assert problems == []
    assert len(requests) == 1


def test_charts_are_drawn_and_hover_shows_terms_as_text(trained, opened):
    page = opened(trained / "report.html")
    for section in ("threshold", "calibration", "coverage"):
        assert page.locator(f"#{section} .chart circle").first.is_visible()
    assert page.locator("#confusion td").count() == 16
    assert page.locator("#map .labelled").count() == page.locator("#map .classified").count() == 400
    page.locator("#map circle").last.hover(force=True)
    assert "→" in page.locator("#tip").inner_text()
    page.locator('#map circle[data-tip*="script"]').first.dispatch_event("pointerover")
    assert SCRIPT in page.locator("#tip").inner_text()
    assert SCRIPT in page.locator("#errors").inner_text()
    page.locator('[data-show="hyper"]').hover()
    assert (
        page.locator("#map .faded").count()
        == page.locator('#map circle:not([data-relation="hyper"])').count()
    )


def test_without_gold_labels_it_shows_what_it_can(trained, world, command, opened, tmp_path):
    pairs = write_rows(tmp_path / "pairs.tsv", [row[:2] for row in world.new_rows])
    command("predict", "--model", trained, "--pairs", pairs, "--output", tmp_path / "out")
    command("report", tmp_path / "out", "--output", tmp_path / "again.html")
    page = opened(tmp_path / "again.html")
    assert page.locator("#confusion, #errors, #calibration").count() == 0
    assert page.locator("#relations, #map, #threshold, #doubtful, #stages").count() == 5


def test_the_map_keeps_near_pairs_together():
    groups = np.arange(300) % 5
    vectors = unit(np.eye(16)[groups] + 0.15 * np.random.default_rng(0).normal(size=(300, 16)))
    places = layout(vectors)
    assert trustworthiness(vectors, places, n_neighbors=10) > 0.95
    assert (places.min(), places.max()) == (0, 1)
    assert np.isfinite(layout(vectors[[0, 0]])).all()
