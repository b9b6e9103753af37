"""Every command's options. One whose `dest` starts with `config.` is a shorthand for --set."""

import argparse
from typing import Any

from spherere import __version__
from spherere.evaluation.published import SETS

_PAIRS: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "PAIRS"}
BENCHMARK_TABLES = ("scores", "retrieval", "ablation", "lexical", "baselines")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="spherere",
        description="Tells how two terms are related.",
        epilog="PAIRS is a file, folder or glob, by path or URL: TSV, CSV, JSON Lines, Parquet or xlsx.",
    )
    parser.add_argument("--version", action="version", version=f"spherere {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, function: str, summary: str) -> argparse.ArgumentParser:
        options = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            allow_abbrev=False,
        )
        options.add_argument("--quiet", action="store_true", help="log warnings only")
        options.set_defaults(command=function)
        return options

    _run(command("run", "jobs:run", "train on labelled pairs and classify others"))
    _predict(command("predict", "jobs:predict", "apply a saved model to new pairs"))
    _score(command("score", "score:score", "score predictions against gold labels"))
    _benchmark(
        command("benchmark", "benchmark:benchmark", "print both papers' tables beside our figures")
    )
    _build_horovod(
        command("build-horovod", "horovod:build", "build Horovod for the installed torch")
    )
    return parser


def _setting(options: Any, flag: str, key: str, help_: str, **more: Any) -> None:
    more.setdefault("metavar", flag.removeprefix("--").split("-")[-1].upper())
    options.add_argument(flag, dest=f"config.{key}", default=argparse.SUPPRESS, help=help_, **more)


def _reading(parser: argparse.ArgumentParser) -> None:
    options = parser.add_argument_group("reading pairs")
    _setting(
        options,
        "--columns",
        "input.columns",
        "the columns in order, such as _,subject,relation,object",
    )
    _setting(
        options,
        "--header",
        "input.header",
        "whether files have a header (default: by its names)",
        choices=("yes", "no"),
        metavar=None,
    )
    _setting(options, "--encoding", "input.encoding", "of text files (default: detected)")
    _setting(options, "--sheet", "input.sheet", "of a workbook")
    _setting(
        options,
        "--strip-suffix",
        "input.strip_suffix",
        "read dog-n and dog.n.01 as dog",
        action="store_const",
        const=True,
    )


def _settings(parser: argparse.ArgumentParser, *, preset: bool = False) -> Any:
    options = parser.add_argument_group("settings")
    if preset:
        options.add_argument("--preset", choices=("default", "paper", "accurate"))
        _setting(options, "--seed", "seed", "for all randomness", metavar="N")
        _setting(
            options, "--unrelated", "unrelated", "the label of unrelated pairs", metavar="LABEL"
        )
    _setting(
        options,
        "--vectors",
        "terms.vectors",
        "a vector file or Hugging Face model; repeat to join several",
        action="append",
        metavar="FILE|HUB_MODEL",
    )
    options.add_argument("--config", metavar="FILE", help="YAML settings")
    options.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="one setting"
    )
    return options


def _job(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", required=True, metavar="DIR", help="the folder for results")
    parser.add_argument("--master", metavar="URL", help="Spark's master (default: local mode)")


def _classifying(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pairs", required=True, help="the pairs to classify; labels only score", **_PAIRS
    )
    parser.add_argument(
        "--tsv", metavar="FILE", help="also write subject, object and relation here (- for stdout)"
    )
    _setting(
        parser,
        "--min-confidence",
        "decision.min_confidence",
        "below it a pair is marked undecided",
        metavar="P",
    )
    _job(parser)
    _reading(parser)


def _model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, metavar="DIR", help="a run's model folder")


def _run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--train", required=True, help="labelled pairs", **_PAIRS)
    parser.add_argument(
        "--validation", help="labelled pairs to calibrate on (default: held out)", **_PAIRS
    )
    _classifying(parser)
    _setting(
        _settings(parser, preset=True),
        "--workers",
        "workers",
        "ranks that train together",
        metavar="N",
    )


def _predict(parser: argparse.ArgumentParser) -> None:
    _model(parser)
    _classifying(parser)
    parser.add_argument(
        "--write-vectors", action="store_true", help="write each pair's SphereRE vector too"
    )
    _settings(parser)


def _score(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD")
    parser.add_argument(
        "predicted", metavar="PREDICTED", help="a file of pairs, or a job's output folder"
    )
    parser.add_argument(
        "--ignore", action="append", default=[], metavar="LABEL", help="leave it out of the average"
    )
    parser.add_argument("--json", action="store_true")
    _reading(parser)


def _benchmark(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        required=True,
        metavar="DIR",
        help="a folder per set, with train.tsv, val.tsv and test.tsv",
    )
    parser.add_argument(
        "--output",
        default="out/benchmark",
        metavar="DIR",
        help="results are kept here, and not run again",
    )
    parser.add_argument("--master", metavar="URL", help="Spark's master (default: local mode)")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--tables", nargs="+", choices=BENCHMARK_TABLES, help="(default: all)")
    parser.add_argument("--seeds", type=int, default=3, metavar="N")
    parser.add_argument(
        "--split",
        choices=("test", "validation"),
        default="test",
        help="choose settings on validation",
    )
    parser.add_argument(
        "--sweep",
        action="append",
        default=[],
        metavar="KEY=A,B,C",
        help="F1 for each value of a setting",
    )
    _setting(
        _settings(parser, preset=True),
        "--workers",
        "workers",
        "ranks that train together",
        metavar="N",
    )


def _build_horovod(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--nccl", action="store_true", help="with NCCL, for GPUs")
