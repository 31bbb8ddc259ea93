"""Damaged snapshots, manifests that lie, and links."""

import json
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.saves.support import (
    EARLY,
    LATE,
    STORE,
    become,
    ok,
    read,
    refused,
    snapshots,
    stored,
    write,
)
from tmlrun.games.tmodloader.host import save_layout
from tmlrun.saves.store import UnreadableSnapshot


def manifest_of(save_dir):
    return save_dir / STORE / "snapshots/early/manifest.json"


def edit(save_dir, change):
    manifest = json.loads(manifest_of(save_dir).read_text())
    change(manifest)
    manifest_of(save_dir).write_text(json.dumps(manifest))


@pytest.mark.parametrize(
    ("data", "said"),
    [(b"mea", "has 3 bytes"), (b"MEADOW'S mod data, early", "wrong checksum"), (None, "missing")],
)
def test_a_damaged_file_restores_nothing(played, data, said):
    copy = stored(played, "early", "Worlds/Meadow.twld")
    copy.unlink() if data is None else copy.write_bytes(data)
    assert said in refused(played, "restore", "early")


@pytest.mark.parametrize("data", [b"", b"[]", b"\xff", b"[" * 9999, b'{"format": 1}'], ids=len)
def test_a_damaged_manifest_is_listed_refused_and_can_be_deleted(played, data):
    manifest_of(played).write_bytes(data)
    assert "damaged" in refused(played, "restore", "early")
    assert "damaged" in json.loads(ok(played, "list", "--json").text)["snapshots"][0]["problem"]
    ok(played, "delete", "early")


def test_a_manifest_that_has_lost_half_a_pair_is_refused(played):
    edit(played, lambda manifest: manifest["units"][0]["files"].pop("Worlds/Meadow.twld"))
    assert "leaves out Worlds/Meadow.twld" in refused(played, "restore", "early")


def test_a_newer_format_is_refused(played):
    edit(played, lambda manifest: manifest.update(format=2))
    assert "upgrade tmlrun" in refused(played, "restore", "early")


def test_format_1_still_opens(save_dir):
    sha256 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    manifest = """{"format": 1, "taken": "2026-01-02T03:04:05+00:00", "note": "",
        "folder": "files-0123abcd", "units": [{"name": "world Old", "paths": ["Worlds/Old.wld"],
        "files": {"Worlds/Old.wld": {"size": 3, "sha256": "SUM"}}, "folders": [], "links": {}}]}"""
    files = {
        "manifest.json": manifest.replace("SUM", sha256).encode(),
        "files-0123abcd/Worlds/Old.wld": b"abc",
    }
    write(save_dir / STORE / "snapshots/old", files)
    ok(save_dir, "restore", "old")
    assert read(save_dir) == {**EARLY, "Worlds/Old.wld": b"abc"}


@pytest.mark.parametrize("field", ["paths", "files", "folders"])
@pytest.mark.parametrize(
    "path",
    ["../outside", "TMP/outside", "Worlds/..", "Worlds", "ModSources", STORE, "Players/Ann/..", ""],
)
def test_a_manifest_reaches_nothing_but_saves(played, tmp_path, field, path):
    write(tmp_path, {"outside": b"precious"})
    write(played, {"ModSources/Mine/Mine.cs": b"precious"})
    path = path.replace("TMP", str(tmp_path))

    def lie(manifest):
        unit = manifest["units"][1]
        if field == "files":
            unit["files"][path] = unit["files"]["Players/Ann.plr"]
        else:
            unit[field].append(path)

    edit(played, lie)
    assert "damaged" in refused(played, "restore", "early")
    assert (tmp_path / "outside").read_bytes() == b"precious"


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)
FIELDS = [
    "format",
    "taken",
    "note",
    "folder",
    "units",
    "name",
    "paths",
    "files",
    "folders",
    "links",
]


def test_any_value_in_a_manifest_is_read_or_called_damaged(played):
    original = manifest_of(played).read_text()

    @settings(derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck])
    @given(st.sampled_from(FIELDS), JSON)
    def check(field, value):
        manifest = json.loads(original)
        (manifest if field in manifest else manifest["units"][0])[field] = value
        manifest_of(played).write_text(json.dumps(manifest))
        (entry,) = save_layout.open_store(played).list()
        assert isinstance(entry, UnreadableSnapshot) or entry.files.keys() <= EARLY.keys()

    check()


def move_and_link(save_dir, path):
    synced = save_dir.with_name("synced")
    shutil.move(save_dir / path, synced)
    (save_dir / path).symlink_to(synced, target_is_directory=synced.is_dir())
    return synced


@pytest.mark.parametrize(
    ("linked", "file"),
    [
        ("Worlds", "Worlds/Meadow.wld"),
        ("Worlds/Meadow.wld", "Worlds/Meadow.wld"),
        ("Players/Ann", "Players/Ann/1.map"),
        ("Players/Ann/1.map", "Players/Ann/1.map"),
    ],
)
def test_a_linked_save_is_copied_and_restored_where_it_lives(save_dir, linked, file):
    synced = move_and_link(save_dir, linked)
    ok(save_dir, "snapshot", "early")
    write(save_dir, {file: b"late", "Worlds/Meadow.wld.bak": b"late"})
    ok(save_dir, "restore", "early")
    assert (save_dir / linked).readlink() == synced
    assert (save_dir / file).read_bytes() == EARLY[file]
    assert not (save_dir / "Worlds/Meadow.wld.bak").exists()
    assert snapshots(save_dir)["undo-1"][file] == b"late"


@pytest.mark.parametrize("linked", ["Worlds/Meadow.wld", "Players/Ann"])
def test_nothing_is_changed_through_a_link_that_the_snapshot_never_saw(played, linked):
    move_and_link(played, linked)
    assert "has become a link" in refused(played, "restore", "early")
    assert (played / "Players/Ann/2.map").exists()


def test_removing_a_link_spares_what_it_leads_to(save_dir, tmp_path):
    shutil.rmtree(save_dir / "Players/Ann")
    ok(save_dir, "snapshot", "early")
    before, outside = read(save_dir), tmp_path / "outside"
    write(outside, {"precious": b"precious"})
    (save_dir / "Players/Ann").symlink_to(outside, target_is_directory=True)
    (save_dir / "Worlds/Meadow.wld.bak").symlink_to(outside / "precious")
    (save_dir / STORE / "snapshots/linked").symlink_to(outside, target_is_directory=True)
    ok(save_dir, "restore", "early")
    ok(save_dir, "delete", "linked")
    assert read(save_dir) == before
    assert not (save_dir / "Players/Ann").exists()
    assert read(outside) == {"precious": b"precious"}


@pytest.mark.parametrize("linked", ["Worlds", "Worlds/Meadow.wld", "Worlds/Meadow.twld"])
def test_a_link_that_leads_nowhere_is_never_skipped(played, linked):
    move_and_link(played, linked).rename(played.with_name("unmounted"))
    assert "can't be reached" in refused(played, "snapshot", "late")
    assert "can't be reached" in refused(played, "restore", "early")


def test_a_linked_folder_inside_a_unit_is_not_entered(played):
    (played / "Players/Ann/loop").symlink_to(played, target_is_directory=True)
    assert "link to another folder" in refused(played, "restore", "early")


def test_a_file_and_a_folder_can_change_places(played):
    (played / "Worlds/Meadow.wld").unlink()
    shutil.rmtree(played / "Players/Ann")
    swapped = {"Worlds/Meadow.wld/deep/file": b"a", "Players/Ann": b"b", "Mods/enabled.json": b"c"}
    become(played, swapped)
    ok(played, "restore", "early")
    assert read(played) == {**EARLY, "Mods/enabled.json": b"c"}
    ok(played, "restore", "undo-1")
    assert read(played) == swapped


def test_a_restore_makes_folders_that_have_gone(played):
    shutil.rmtree(played / "Worlds")
    shutil.rmtree(played / "Players")
    assert read(played).keys() < LATE.keys()
    ok(played, "restore", "early")
    assert read(played) == EARLY
