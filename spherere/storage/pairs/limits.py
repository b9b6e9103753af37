"""What a file may hold. Past these, a small packed file could take all the memory or time there is."""

from spherere.errors import InputError

MAX_TERM = 500
MAX_LINE = 100_000
MAX_COLUMNS = 1000
MAX_BLANK_ROWS = 2**20  # a whole sheet of them, which Excel can save after the last pair
MAX_WORKBOOK_BYTES = 2**28
MAX_EXPANSION = 100  # of a workbook's parts; real ones unpack to 5 to 30 times their size


def too_many_blank_rows(source: str, first_line: int) -> InputError:
    return InputError(f"{source}, line {first_line}: over {MAX_BLANK_ROWS:,} blank rows follow. Remove them.")
