"""The command line. Each command's module is imported only when it runs, so that --help is instant."""

import argparse
import atexit
import gc
import importlib
import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from spherere.cli.options import build_parser
from spherere.errors import SphereREError
from spherere.stages.collector import collect_seldom
lazy from spherere.storage.location import redact


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    log = logging.getLogger("spherere")
    handler = logging.StreamHandler()
    handler.setFormatter(
        logging.Formatter("%(message)s" if sys.stderr.isatty() else "%(asctime)s %(levelname)s %(message)s")
    )
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.WARNING if options.quiet else logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a scheduler's locale may hold only ASCII
    collect_seldom()
    atexit.register(gc.freeze)  # or Python scans all of torch for garbage before it exits
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        logging.disable()  # py4j would log a traceback
        warnings.simplefilter("ignore")  # Spark would warn that the interrupt had ended Java first
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second one does not wait for the clean-up
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        return _run(options)
    except BaseException as error:
        # An interrupt also ends Java, and libraries turn it into errors of their own.
        if not interrupted:
            return _explain(error)
        print("spherere: interrupted. The same command goes on from there.", file=sys.stderr)
        return 130
    finally:
        if not interrupted:
            signal.signal(signal.SIGINT, before)


def _run(options: argparse.Namespace) -> int:
    module, function = options.command.split(":")
    code = getattr(importlib.import_module(f"spherere.cli.{module}"), function)(options) or 0
    sys.stdout.flush()
    return code


def _explain(error: BaseException) -> int:
    """Prints what a user can act on, and gives the exit code."""
    match error:
        case SphereREError():
            print(f"spherere: {error}", file=sys.stderr)
            return error.exit_code
        case BrokenPipeError():  # the reader has seen enough, as `head` does
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        case OSError():
            print(f"spherere: {redact(str(error))}", file=sys.stderr)
            return 1
    raise error
