import pytest

from memoryapp.core.patterns import BadPattern, compile_pattern, parse


@pytest.mark.parametrize(
    ("pattern", "unrolled"),
    [
        (r"\d{4}-\d{2,}", 7),
        (r"(?:ab{3}|c){10}?", 50),
        (r"[(]a{10}[)]{10}", 21),
        (r"\(a{10}\){10}", 21),
        (r"(a{10}[]()][[:alpha:]]){10}", 120),
        (r"(a{10})(?#[){10}]", 101),
        ("(?x) (a{1 0}) # [\n {10} ]", 101),
        ("(?x:a (?-x:# ))", 3),
    ],
)
def test_counted_repeats_are_measured_as_the_engine_writes_them_out(pattern, unrolled):
    assert parse(pattern).unrolled == unrolled


def test_a_look_behind_may_have_any_width():
    assert compile_pattern(r"(?<!not\s+)8080").findall("8080, not   8080") == ["8080"]


def test_case_counts_only_on_request():
    assert compile_pattern("emp").search("EMP")
    assert not compile_pattern("emp", ignore_case=False).search("EMP")


def test_only_pythons_dialect_is_taken():
    with pytest.raises(BadPattern, match="is not a regular expression"):
        compile_pattern(r"\p{L}")
