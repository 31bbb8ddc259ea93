import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.launcher import files
from tmlrun.games.tmodloader.formats.tmod import SIDES, read_tmod
from tmlrun.games.tmodloader.formats.world_header import read_name_and_journey
from tmlrun.games.tmodloader.host.builder import Diagnostic, parse_build_failure, parse_diagnostics

quick = settings(
    derandomize=True,
    max_examples=100,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
names = st.text("abcXYZ_é玩", min_size=1, max_size=60)
versions = st.lists(st.integers(0, 9999).map(str), min_size=2, max_size=4).map(".".join)
references = st.lists(st.tuples(names, st.none() | versions), max_size=3)


def written(tmp_path, data, name="Some.tmod"):
    (tmp_path / name).write_bytes(data)
    return tmp_path / name


@quick
@given(names, versions, references, references, st.integers(0, 3), st.text(max_size=200))
def test_a_tmod_reads_back(tmp_path, name, version, needs, weak, side, description):
    spelled = (["@".join(filter(None, each)) for each in kind] for kind in (needs, weak))
    mod = read_tmod(written(tmp_path, files.tmod(name, version, *spelled, side, description * 9)))
    assert (mod.name, mod.version, mod.side) == (name, version, SIDES[side])
    assert [(each.name, each.version) for each in mod.needs] == needs
    assert [(each.name, each.version) for each in mod.weakly_needs] == weak


@quick
@given(st.integers(280, 400), st.binary(min_size=1, max_size=8))
def test_a_damaged_tmod_is_refused_or_still_has_a_plain_name(tmp_path, at, noise):
    data = files.tmod("Some", needs=["Other@1.2"], description="words " * 50)
    with suppress(ValueError):
        mod = read_tmod(written(tmp_path, data[:at] + noise + data[at + len(noise) :]))
        assert not {"/", "\\", "\0"} & set(mod.name)


def test_a_tmod_cut_anywhere_is_refused(tmp_path):
    data = files.tmod("Some")
    for length in range(len(data)):
        with pytest.raises(ValueError, match="cut short"):
            read_tmod(written(tmp_path, data[:length]))


@pytest.mark.parametrize("claimed", [-1, 100, 2**31 - 1])
def test_a_false_size_is_refused_without_unpacking(tmp_path, claimed):
    path = written(tmp_path, files.tmod("Some", description="x" * 20_000_000, claimed_size=claimed))
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"no sense|damaged|over 4 MB"):
            read_tmod(path)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_a_name_that_is_a_path_is_refused(tmp_path):
    with pytest.raises(ValueError, match="not a mod's name"):
        read_tmod(written(tmp_path, files.tmod("../Players/Ann")))


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (files.world("My_own: wörld", 3), ("My_own: wörld", True)),
        (files.world("Plain", 2), ("Plain", False)),
        (files.world("Cut", 3)[:-2], ("Cut", False)),
        (b"something else", ("Two Words", False)),
    ],
)
def test_a_worlds_header(tmp_path, data, expected):
    assert read_name_and_journey(written(tmp_path, data, "Two_Words.wld")) == expected


one_line = st.text(st.characters(exclude_characters="\r\n"), max_size=40)
placed = st.builds(
    Diagnostic,
    st.booleans(),
    one_line.map("CS0103: {}".format),
    st.text("ab (1,2)\\/:é-", max_size=30).map("C:\\{}.cs".format),
    st.integers(1, 99999),
)


@quick
@given(st.lists(placed, min_size=1, max_size=5, unique=True), st.sampled_from(["\n", "\r\n"]))
def test_each_diagnostic_is_found_once(expected, end):
    lines = [
        f"{each.file}({each.line},7): {'error' if each.is_error else 'warning'} {each.message}"
        for each in expected
    ]
    summary = "tModLoader: Mod Build error TML002: Compiling X.dll failed"
    output = end.join(["Compiling X.dll", *lines, summary, f"Error: {lines[0]}", ""])
    assert parse_diagnostics(output) == expected
    assert parse_build_failure(output) == "TML002: Compiling X.dll failed"


@quick
@given(st.text())
def test_other_output_holds_no_diagnostic(text):
    assert parse_diagnostics(f"Compilation finished with 0 errors\n{text}".replace(":", "")) == []


def test_an_error_without_a_place():
    assert list(map(str, parse_diagnostics("error CS0006: no file"))) == ["error CS0006: no file"]
