"""report.html: one offline page, drawn from a run's metrics, its sample of pairs and its model."""

from typing import Any

import jinja2
import pyarrow as pa
import pyarrow.compute as pc

from spherere import __version__
from spherere.evaluation.report import charts, contents
from spherere.inference.files import ModelFiles
from spherere.storage.location import Location


def write_report(metrics: dict[str, Any], sample: pa.Table, model: ModelFiles, file: Location) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, ""), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"count": "{:,}".format, "score": "{:.3f}".format, "percent": "{:.1%}".format}
    # Results of format 1 do not tell training's own pairs from new ones.
    fit, scores = metrics.get("fit", {}), metrics.get("new_scores" if "in_training" in metrics else "scores")
    new = sample.filter(pc.invert(sample["in_training"])) if "in_training" in metrics else sample
    relations = model.labels.relations
    page = environment.get_template("page.html").render(
        version=__version__,
        metrics=metrics,
        fit=fit,
        scores=scores,
        sampled=len(sample),
        colours=dict(zip(relations, charts.colours(len(relations)), strict=True)),
        confusion=scores and contents.confusion(scores),
        thresholds=len(new) and contents.thresholds(new),
        calibration=scores and contents.calibration(scores),
        points=contents.sphere_map(sample, model),
        errors=contents.confident_errors(new, model),
        doubtful=contents.doubtful_labels(model),
        losses=[
            charts.curve(name, losses) for name, losses in fit.get("losses", {}).items() if len(losses) > 1
        ],
    )
    file.write_bytes(page.encode())
