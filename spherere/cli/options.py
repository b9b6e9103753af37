"""Every command's options. One whose `dest` starts with `config.` is a shorthand for --set."""

import argparse
from functools import partial
from typing import Any

from spherere import __version__
from spherere.evaluation.published import SETS

_PAIRS: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "PAIRS"}
_FILES: dict[str, Any] = _PAIRS | {"metavar": "FILE"}
BENCHMARK_TABLES = ("scores", "retrieval", "ablation", "lexical", "baselines")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="spherere",
        description="Tells how two terms are related.",
        epilog="PAIRS is a file, folder or glob, by path or URL: TSV, CSV, JSON Lines, Parquet or xlsx.",
    )
    parser.add_argument("--version", action="version", version=f"spherere {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    command = partial(_command, commands)
    _run(command("run", "jobs:run", "train on labelled pairs and classify others"))
    _predict(command("predict", "jobs:predict", "apply a saved model to new pairs"))
    _score(command("score", "score:score", "score predictions against gold labels"))
    _prepare(command("prepare", "thesaurus:prepare", "check a sheet of pairs, add unrelated ones, split it"))
    _discover(command("discover", "thesaurus:discover", "place a list of new terms in a vocabulary"))
    _mine(command("mine", "mining:mine", "find terms, definitions, pairs and vectors in text"))
    _export(commands.add_parser("export", help="write SKOS, a review sheet, vectors, features or weights"))
    _doctor(command("doctor", "doctor:doctor", "check Java, Horovod, devices and storage"))
    _similar(command("similar", "explore:similar", "find the pairs most like a pair"))
    _report(command("report", "explore:report", "draw a job's report.html again"))
    _benchmark(command("benchmark", "benchmark:benchmark", "print published tables beside our figures"))
    _build_horovod(command("build-horovod", "horovod:build", "build Horovod for the installed torch"))
    command("build-gensim", "gensim:build", "build gensim, which reads binary vector files")
    return parser


def _command(commands: Any, name: str, function: str, summary: str) -> argparse.ArgumentParser:
    options: argparse.ArgumentParser = commands.add_parser(
        name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False
    )
    options.add_argument("--quiet", action="store_true", help="log warnings only")
    options.set_defaults(command=function)
    return options


def _above_zero(text: str) -> float:
    if not 0 < float(text) <= 1000:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0 and up to 1000")
    return float(text)


def _probability(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 1")
    return float(text)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _setting(options: Any, flag: str, key: str, help_: str, **more: Any) -> None:
    more.setdefault("metavar", flag.removeprefix("--").split("-")[-1].upper())
    options.add_argument(flag, dest=f"config.{key}", default=argparse.SUPPRESS, help=help_, **more)


def _reading(parser: argparse.ArgumentParser) -> None:
    options = parser.add_argument_group("reading pairs")
    _setting(options, "--columns", "input.columns", "the columns in order, such as _,subject,relation,object")
    _setting(
        options,
        "--header",
        "input.header",
        "whether files have a header (default: by its names)",
        choices=("yes", "no"),
        metavar=None,
    )
    _setting(options, "--encoding", "input.encoding", "of text files (default: UTF-8)")
    _setting(options, "--delimiter", "input.delimiter", "between cells (default: whichever fits)")
    _setting(
        options, "--relation", "input.relation", "of every row, where no column holds one", metavar="LABEL"
    )
    _setting(
        options,
        "--uris",
        "input.uris",
        "read a URI as the words that it ends in (default), or whole",
        choices=("words", "text"),
        metavar=None,
    )
    _setting(options, "--sheet", "input.sheet", "of a workbook")
    _setting(
        options,
        "--language",
        "input.language",
        "of a vocabulary's labels, such as en (default: its commonest)",
        metavar="TAG",
    )
    _setting(
        options,
        "--strip-suffix",
        "input.strip_suffix",
        "read dog-n and dog.n.01 as dog",
        action="store_const",
        const=True,
    )


def _unrelated(options: Any) -> None:
    summary = "the label of unrelated pairs; repeat it for several"
    _setting(options, "--unrelated", "unrelated", summary, action="append", metavar="LABEL")


def _settings(parser: argparse.ArgumentParser, *, preset: bool = False) -> Any:
    options = parser.add_argument_group("settings")
    if preset:
        options.add_argument("--preset", choices=("default", "fast", "paper", "accurate"))
        _setting(options, "--seed", "seed", "for all randomness", metavar="N")
        _unrelated(options)
    _setting(
        options,
        "--vectors",
        "terms.vectors",
        "a vector file or Hugging Face model; repeat to join several",
        action="append",
        metavar="FILE|HUB_MODEL",
    )
    _overrides(options)
    return options


def _overrides(options: Any) -> None:
    options.add_argument("--config", metavar="FILE", help="YAML settings")
    options.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="one setting")


def _corpus(parser: argparse.ArgumentParser, purpose: str, *, required: bool = False) -> None:
    summary = f"plain text, JSON Lines or Parquet {purpose}"
    _setting(parser, "--corpus", "corpus.files", summary, required=required, **_PAIRS | {"metavar": "TEXT"})


def _job(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", required=True, metavar="DIR", help="the folder for results")
    parser.add_argument("--master", metavar="URL", help="Spark's master (default: local mode)")


def _classifying(parser: argparse.ArgumentParser, *, otherwise: str = "") -> None:
    summary = "the pairs to classify; labels only score" + (otherwise and f" (default: {otherwise})")
    parser.add_argument("--pairs", required=not otherwise, help=summary, **_PAIRS)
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
    _corpus(parser, "in which to look for the pairs")
    _job(parser)
    _reading(parser)


def _model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, metavar="DIR", help="a run's model folder")
    _corpus(parser, "for a model that reads one")


def _run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--train", required=True, help="labelled pairs", **_PAIRS)
    parser.add_argument("--validation", help="labelled pairs to calibrate on (default: held out)", **_PAIRS)
    _classifying(parser, otherwise="the training pairs")
    _setting(_settings(parser, preset=True), "--workers", "workers", "ranks that train together", metavar="N")


def _predict(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="DIR", help="a run's model folder (default: the starter model)")
    _classifying(parser)
    parser.add_argument("--write-vectors", action="store_true", help="write each pair's SphereRE vector too")
    _settings(parser)


def _score(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD")
    parser.add_argument("predicted", metavar="PREDICTED", help="a file of pairs, or a job's output folder")
    parser.add_argument(
        "--ignore", action="append", default=[], metavar="LABEL", help="leave it out of the average"
    )
    _unrelated(parser)
    parser.add_argument("--json", action="store_true")
    _reading(parser)


def _prepare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sheet", nargs="+", metavar="PAIRS", help="labelled pairs, and any review sheets")
    parser.add_argument("--output", metavar="DIR", help="for train.tsv; without it, only report")
    parser.add_argument("--for", dest="purpose", choices=("classify", "discover"), help="add unrelated pairs")
    parser.add_argument(
        "--ratio",
        type=_above_zero,
        metavar="N",
        help="unrelated pairs per related one (default: 1 to classify, 4 to discover)",
    )
    parser.add_argument("--split", choices=("random", "lexical"), help="into train.tsv, val.tsv and test.tsv")
    parser.add_argument("--json", action="store_true")
    _reading(parser)
    _settings(parser, preset=True)


def _discover(parser: argparse.ArgumentParser) -> None:
    known = parser.add_mutually_exclusive_group()
    known.add_argument(
        "--vocabulary",
        help="SKOS, OWL, OBO, paths, levels, ids and parents, or pairs (default: draft one)",
        **_FILES,
    )
    known.add_argument("--model", metavar="DIR", help="take a run's training pairs and vectors instead")
    parser.add_argument(
        "--terms",
        required=True,
        help="a term a line, or a table with `term` and perhaps `definition`",
        **_FILES,
    )
    parser.add_argument(
        "--definitions", help="a table of `term` and `definition`, for known and new terms", **_FILES
    )
    parser.add_argument("--review", help="the decisions of earlier rounds", **_FILES)
    summary = "each term is a new concept, and no label of another"
    _setting(parser, "--all-new", "discovery.all_new", summary, action="store_const", const=True)
    _corpus(parser, "that defines and relates the terms")
    _job(parser)
    _reading(parser)
    _setting(
        _settings(parser, preset=True), "--workers", "workers", "ranks that tune the reranker", metavar="N"
    )


def _mine(parser: argparse.ArgumentParser) -> None:
    _corpus(parser, "to mine", required=True)
    _job(parser)
    _setting(parser, "--count", "mining.terms", "the most terms to write (default: 1000)", metavar="N")
    _setting(parser, "--language", "input.language", "of the text (default: en)", metavar="TAG")
    _setting(parser, "--encoding", "input.encoding", "of text files (default: UTF-8)")
    _setting(parser, "--seed", "seed", "for the vectors", metavar="N")
    _setting(parser, "--workers", "workers", "ranks that train the vectors", metavar="N")
    _overrides(parser)


def _export(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(title="what", metavar="WHAT", required=True)

    def kind(name: str, summary: str) -> argparse.ArgumentParser:
        options = _command(kinds, name, f"export:{name}", summary)
        options.add_argument("--output", required=True, metavar="FILE")
        return options

    skos = kind("skos", "a vocabulary with what its reviewers accepted, as .ttl, .rdf, .nt or .jsonld")
    skos.add_argument(
        "--vocabulary", "--pairs", required=True, help="a published vocabulary, or a sheet of pairs", **_FILES
    )
    skos.add_argument("--review", default=[], help="review sheets, the earliest first", **_FILES)
    skos.add_argument("--results", metavar="DIR", help="the output folder of discover, run or predict")
    skos.add_argument(
        "--min-confidence",
        type=_probability,
        metavar="P",
        help="also add the unreviewed suggestions of --results that are this likely (default: none)",
    )
    skos.add_argument("--additions-only", action="store_true", help="leave out what the vocabulary has")
    skos.add_argument(
        "--base",
        metavar="IRI",
        help="the namespace of new IRIs (default: the vocabulary's own, or https://example.org/thesaurus/)",
    )
    skos.add_argument(
        "--title", metavar="TEXT", help="of a scheme that is written anew (default: its file's)"
    )
    _reading(skos)
    _unrelated(_settings(skos))
    review = kind("review", "an .xlsx or .csv sheet of suggestions to accept, reject or correct")
    review.add_argument("--results", required=True, metavar="DIR", help="discover's output folder")
    review.add_argument("--per-term", type=_positive, default=5, metavar="N")
    vectors = kind("vectors", "SphereRE vectors in word2vec's text format")
    vectors.add_argument(
        "--results", required=True, metavar="DIR", help="the output folder of run or predict"
    )
    for name, summary in (
        ("features", "projection features F"),
        ("weights", "a minibatch's weights (Table 1)"),
    ):
        table = kind(name, f"{summary} as Parquet")
        _model(table)
        table.add_argument("--pairs", required=True, **_PAIRS)
        _reading(table)
        _settings(table)


def _doctor(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--master", metavar="URL", help="Spark's master (default: local mode)")
    parser.add_argument("--output", metavar="DIR", help="storage to try, from the executors too")
    _setting(_settings(parser), "--workers", "workers", "ranks to join", metavar="N")


def _similar(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("subject", metavar="X")
    parser.add_argument("object", metavar="Y")
    _model(parser)
    parser.add_argument("--pairs", help="search these too, beside the training pairs", **_PAIRS)
    parser.add_argument("--count", type=_positive, default=10, metavar="N")
    parser.add_argument("--no-shared-terms", action="store_true", help="leave out pairs that hold X or Y")
    parser.add_argument("--json", action="store_true")
    _reading(parser)
    _settings(parser)


def _report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the output folder of run, predict or discover")
    parser.add_argument("--output", metavar="FILE", help="(default: DIR/report.html)")
    parser.add_argument("--model", metavar="DIR", help="if predict's model has moved")


def _benchmark(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data", metavar="DIR", help="a folder per set of pairs, with train.tsv, val.tsv and test.tsv"
    )
    parser.add_argument(
        "--vocabularies",
        metavar="DIR",
        help="a folder per taxonomy, with known.tsv, test.tsv and definitions.tsv",
    )
    parser.add_argument("--taxonomies", nargs="+", metavar="NAME", help="of those folders (default: all)")
    parser.add_argument(
        "--output", default="out/benchmark", metavar="DIR", help="results are kept here, and not run again"
    )
    parser.add_argument("--master", metavar="URL", help="Spark's master (default: local mode)")
    _corpus(parser, "for our own rows, and for the table of the papers' systems")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument(
        "--tables",
        nargs="+",
        choices=(*BENCHMARK_TABLES, "ladder", "systems"),
        help="(default: all; the ladder needs --preset paper, and the systems --corpus)",
    )
    parser.add_argument("--systems", nargs="+", metavar="NAME", help="of the papers' systems (default: all)")
    parser.add_argument("--seeds", type=_positive, default=3, metavar="N")
    parser.add_argument(
        "--split", choices=("test", "validation"), default="test", help="choose settings on validation"
    )
    parser.add_argument(
        "--sweep", action="append", default=[], metavar="KEY=A,B,C", help="F1 for each value of a setting"
    )
    _setting(_settings(parser, preset=True), "--workers", "workers", "ranks that train together", metavar="N")


def _build_horovod(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--nccl", action="store_true", help="with NCCL, for GPUs")
