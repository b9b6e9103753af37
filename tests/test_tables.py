from spherere.cli.common import format_table


def test_text_is_aligned_left_and_figures_right():
    rows = [("subject", "object", "pairs", "f1"), ("a", "", 12345, 0.5), (" b", "c", 7, "")]
    assert format_table(rows, left=2).splitlines() == [
        "subject  object   pairs     f1",
        "a                12,345  0.500",
        " b       c            7",
    ]


def test_terms_that_look_like_numbers_stay_as_they_are():
    assert format_table([("007", "1e5"), ("1.50", "nan")]) == "007   1e5\n1.50  nan"


def test_control_characters_become_spaces():
    assert format_table([("a\x1b[2Jb\nc\u202ed", 1), ("\x01", 2)]) == "a [2Jb c d  1\n            2"


def test_wide_and_combining_characters_line_up():
    rows = [("自転車", 1), ("cafe\u0301", 2), ("bicycle", 3)]
    assert format_table(rows).splitlines() == ["自転車   1", "cafe\u0301     2", "bicycle  3"]


def test_a_table_may_be_empty_or_all_text():
    assert format_table([]) == ""
    assert format_table([("a", "b"), ("cc", "dd")], left=4) == "a   b\ncc  dd"
