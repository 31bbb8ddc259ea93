"""tmlrun.toml as editors save it and as people mistype it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.language.desk import SAVED, seeded
from tmlrun.runner.loading import shared_settings

GOOD = (
    "allow_log_errors = ['é', 1.10]  # \u2028\n[tmodloader]\nmod_name = 'A'\n[sts2]\nsource = '~'\n"
)


def problems(desk, text, encode=str.encode):
    (desk.folder / "tmlrun.toml").write_bytes(encode(text))
    return desk.checked("- launch")["problems"]


@pytest.mark.parametrize("form", SAVED)
def test_it_reads_like_a_clean_one(desk, form):
    assert problems(desk, GOOD, SAVED[form]) == []
    assert shared_settings().allow_log_errors == ("é", "1.10")
    [problem] = problems(desk, f"{GOOD} sauce = 1\n", SAVED[form])
    assert (problem["line"], problem["column"]) == (6, 2)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("```toml", "Markdown fence"),
        ("save_dir =\xa0'a'", "plain space"),
        ("save_dir = “a”", "straight quotes"),
        ("save_dir: a", "key = value"),
        ("save_dir = True", "lower case"),
        (r'save_dir = "C:\Games"', "single ones"),
        ("source = 'a'", "given twice"),
        ("[sts2]", "given twice"),
    ],
)
def test_a_slip_has_its_line_and_its_fix(desk, line, advice):
    [problem] = problems(desk, GOOD + line)
    assert problem["line"] == 6
    assert advice in problem["advice"]


@pytest.mark.parametrize(
    "line", ["a." * 2000 + "a = 1", "a = 0x" + "f" * 9000], ids=["deep", "long"]
)
def test_an_outsize_value_is_named(desk, line):
    [problem] = problems(desk, line)
    assert "too long or nested too deeply" in problem["message"]


@seeded
@given(
    st.integers(0, len(GOOD)),
    st.lists(
        st.sampled_from([*"\n\r\t =.,#'\"[]{}\\~\0\u2028", "nobody", "1e9", "inf"]), max_size=3
    ),
)
def test_a_damaged_one_is_valid_or_has_problems_that_name_it(desk, at, pieces):
    for problem in problems(desk, GOOD[:at] + "".join(pieces) + GOOD[at:]):
        assert "tmlrun.toml" in (problem["file"] or problem["message"])


def test_a_folder_in_nobodys_home(desk):
    assert len(problems(desk, "[sts2]\nsource = '~no-such-user/a'")) <= 1
