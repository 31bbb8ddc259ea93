"""Limits that no one part is over, and entries that would accept anything."""

import json
import struct

import pytest

from tests.bundles.support import zipped
from tests.language.desk import Desk, tmlrun


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Desk(tmp_path)


def refusal_of(desk, bundle):
    (desk.folder / "bug.zip").write_bytes(bundle)
    result = tmlrun("check", "bug.zip")
    assert result.code == 2
    return result.text


def test_the_values_of_includes_add_up(desk):
    desk.write("_part.yaml", f"- set: {{a: [{'1,' * 990}]}}")
    assert desk.messages("- include: _part.yaml\n" * 100) == []
    [message] = desk.messages("- include: _part.yaml\n" * 101)
    assert "limit of 100,000 values" in message


def test_the_sizes_of_a_bundles_files_add_up(desk):
    head, *entries = zipped(["recipe/a.png"]).split(b"PK\x01\x02")
    entries[:2] = (each[:20] + struct.pack("<I", 10**9 // 2) + each[24:] for each in entries[:2])
    assert "limit of 1 GB" in refusal_of(desk, b"PK\x01\x02".join([head, *entries]))


def test_a_bundle_of_too_many_files(desk):
    bundle = zipped(f"recipe/{number}.png" for number in range(9_999))
    assert "limit of 10,000 files" in refusal_of(desk, bundle)


def test_a_bundle_of_too_many_folders(desk):
    bundle = zipped(f"recipe/{number}/{'a/' * 99}a.png" for number in range(100))
    assert "limit of 10,000 folders" in refusal_of(desk, bundle)


def test_the_sizes_of_includes_add_up(desk):
    includes = [f"- include: _{number}.yaml\n" for number in range(9)]
    for number in range(9):
        desk.write(f"_{number}.yaml", "- stop\n#".ljust(128 * 1024, "x"))
    assert desk.messages("".join(includes[:8]) * 2) == []
    [message] = desk.messages("".join(includes))
    assert "limit of 1 MB together" in message


@pytest.mark.parametrize(("kilobytes", "told"), [(1, 8), (30, 3), (128, 1)])
def test_the_search_ends_after_long_includes_that_are_not_yaml(desk, kilobytes, told):
    for number in range(8):
        desk.write(f"_{number}.yaml", "- ]\n#".ljust(kilobytes * 1024, "x"))
    recipe = "".join(f"- include: _{number}.yaml\n" for number in range(8))
    assert len(desk.messages(recipe)) == told


@pytest.mark.parametrize("blank", ["", " ", "\xa0\n", None, "{{ '' }}", "{{ none }}"])
@pytest.mark.parametrize("key", ["refused", "xfail", "allow_log_errors"])
def test_a_blank_entry_in_a_recipe(desk, key, blank):
    recipe = {"steps": ["launch", {"time": "noon", key: blank}]}
    if key == "allow_log_errors":
        recipe = {"steps": ["launch"], key: ["known", blank]}
    [message] = desk.messages(json.dumps(recipe))
    assert "empty" in message or "missing" in message


@pytest.mark.parametrize("blank", ["", " "])
def test_a_blank_allowed_error_in_the_settings_or_a_bundle(desk, blank):
    assert "`allow_log_errors.0`" in refusal_of(desk, zipped(allow_log_errors=[blank]))
    desk.write("tmlrun.toml", f'allow_log_errors = ["{blank}"]')
    assert desk.messages("- launch") == ["this is empty, and must be text"]
