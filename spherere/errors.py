"""The errors that users see as one message and no traceback."""


class SphereREError(Exception):
    """The job could not finish: a fault in the cluster, the storage or the installation."""

    exit_code = 1


class InputError(SphereREError):
    """A file, an option or a setting is wrong, and the user can mend it."""

    exit_code = 2


def counted(count: int, noun: str) -> str:
    """'1 pair' or '1,200 pairs'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def missing_extra(feature: str, extra: str) -> InputError:
    return InputError(f'{feature} needs an optional part. In a clone, run: pip install ".[{extra}]"')
