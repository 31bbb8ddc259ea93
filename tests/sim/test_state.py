"""What the simulator models, what it says that it doesn't, and its pictures."""

import json

import pytest
from PIL import Image, ImageChops

from tmlrun.sim.tmodloader.world import Sky

MARK_COLOUR = (200, 30, 90)
SLIME_COLOUR = (50, 110, 255)


def shot(client, region="full"):
    with Image.open(client.call("shot", region=region, barrier=True)["path"]) as image:
        return image.convert("RGB")


def pixels_of(image, colour):
    return {found: count for count, found in image.getcolors(1 << 24)}.get(colour, 0)


def test_a_client_lags_the_server(server, client):
    def sees_the_past():
        server.call("time", to="noon")
        client.call("barrier")
        server.call("time", to="midnight")
        return client.diag()["day"] == "True"

    client.wait(sees_the_past, "a stale read")


def test_the_clock_runs_from_day_into_night():
    sky = Sky(day=True, time=53999)
    sky.advance()
    sky.advance()
    assert (sky.day, sky.time) == (False, 0)


def test_the_clock_runs_a_second_a_tick(games, server):
    start = server.call("time", to="noon")["now"]["tick"]
    server.call("barrier")
    end = server.call("quit", save=True)["now"]["tick"]
    assert json.loads(games.world.read_text())["state"]["sky"]["time"] == 27000 + end - start


def test_a_full_inventory_takes_less(client):
    assert client.call("give", item="IronBroadsword", count=46)["given"] == 46
    assert client.call("give", item="Torch", count=9000)["given"] == 9000
    assert client.call("give", item="Torch", count=9000)["given"] == 999
    assert client.diag()["inventory-slots"] == "50"


def test_diag_cuts_its_records(server):
    server.call("spawn", npc="Zombie", count=30)
    text = server.call("diag")["text"]
    assert "npcs: active=32 listed=25\n" in text
    assert text.count("\n  idx=") == 25


def test_what_is_not_modelled_needs_the_real_game(server):
    for text in ('spawn:{"npc":"Calamity/Wulfrum"}', "command:heal"):
        assert server.ask(text).startswith("ERROR: needs the real game: ")
    assert server.ask("command:where").startswith("REFUSED")


def test_a_picture_follows_the_state_and_nothing_else(server, client):
    server.call("time", to="noon")
    last = shot(client)
    assert last.size == (1280, 720)
    assert ImageChops.difference(last, shot(client)).getbbox() is None
    changes = ("spawn:3", "weather:rain", "time:midnight", "settile:2110,290,2,2,30")
    for side, change in [*((server, change) for change in changes), (client, "teleport:2120,300")]:
        assert side.ask(change).startswith("OK")
        before, last = last, shot(client)
        assert ImageChops.difference(before, last).getbbox(), change


def test_slimes_on_one_tile_are_all_seen(server, client):
    server.call("spawn", npc="BlueSlime")
    one = pixels_of(shot(client), SLIME_COLOUR)
    server.call("spawn", npc="BlueSlime", count=4)
    assert pixels_of(shot(client), SLIME_COLOUR) == 5 * one > 0


@pytest.mark.parametrize("size", [(1920, 1080), (800, 600)])
def test_every_picture_is_marked_whatever_the_window(games, client, size):
    config = {"DisplayWidth": size[0], "DisplayHeight": size[1]}
    (games.save_dir / "config.json").write_text(json.dumps(config))
    assert shot(client).size == size
    for region in ("topleft", "topright", "bottomleft", "bottomright"):
        assert pixels_of(shot(client, region), MARK_COLOUR) > 2000
    with Image.open(client.call("capture")["path"]) as captured:
        assert pixels_of(captured, MARK_COLOUR) > 2000
