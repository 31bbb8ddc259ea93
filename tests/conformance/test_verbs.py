"""Every base verb, in the base form and in the JSON form."""

import re
from pathlib import Path

import pytest
from PIL import Image

from tests.conformance.raw import fields, read_text

ZOMBIE, GUIDE, TORCH, STONE, WOOD = 3, 22, 8, 1, 30


@pytest.fixture
def spawn(server):
    """The world's spawn, in a world with only its town NPCs."""
    server.call("despawn", npc="all")
    return server.call("loaded")["world"]["spawn"]


@pytest.fixture
def patch(server, spawn):
    """An empty area above the spawn, 3 by 2."""
    area = [spawn[0] + 10, spawn[1] - 20, 3, 2]
    server.call("cleartile", area=area)
    return area


def commas(*values):
    return ",".join(map(str, values))


def without_now(reply):
    assert set(reply.pop("now")) == {"tick", "event", "exceptions"}
    return reply


def picture_size(path):
    with Image.open(path) as image:
        image.load()
        return image.size


def test_diag_in_the_base_form_is_a_file(sides, spawn):
    for side, kind, player in zip(sides, ("server", "client"), ("N/A|NONE", "n43n$"), strict=False):
        assert side.ask("diag") == f"DIAG: {side.diag_file}"
        report = fields(read_text(side.diag_file))
        assert report["side"].split()[0] == kind
        assert report["world"] == "Test World"
        assert report["spawn"] == commas(*spawn)
        assert report.keys() == side.diag().keys()
        assert re.match(player, report["player"])


def test_players(server, client):
    for side in (server, client):
        (row,) = side.call("players", barrier=True)["rows"]
        assert row.keys() == {"slot", "name", "tile", "life", "life_max"}
        assert (row["name"], row["life"], row["life_max"]) == ("n43n", 100, 100)
        assert re.fullmatch(
            r"OK: .* 1 active\n  slot=\d+ name=n43n tile=\d+,\d+ life=100/100", side.ask("players")
        )


@pytest.mark.parametrize("region", ["topleft", "topright", "bottomleft", "bottomright"])
def test_a_corner_shot(client, region):
    assert client.ask(f"shot:{region}") == f"SHOT: {client.shot_file}"
    assert picture_size(client.shot_file) == (640, 360)


def test_a_full_shot(client):
    client.shot_file.unlink(missing_ok=True)
    assert client.call("shot", region="full")["path"] == str(client.shot_file)
    assert picture_size(client.shot_file) > (640, 360)


def test_capture(shared, client):
    label, _, path = client.ask("capture").partition(": ")
    assert label == "PNG"
    for picture in (path, client.call("capture")["path"]):
        assert Path(picture).parent == shared.save_dir / "Captures"
        assert min(picture_size(picture)) > 0


@pytest.mark.parametrize(
    ("to", "day", "time"),
    [("dawn", True, 0), ("noon", True, 27000), ("dusk", False, 0), ("midnight", False, 16200)],
)
def test_time(server, reader, to, day, time):
    assert without_now(server.call("time", to=to)) == {"day": day, "time": time}
    assert reader.diag(barrier=True)["day"] == str(day)
    assert server.ask(f"time:{'midnight' if day else 'noon'}").startswith("OK:")
    assert reader.diag(barrier=True)["day"] == str(not day)


def test_weather(server, reader):
    rain, storm = (server.call("weather", to=to) for to in ("rain", "storm"))
    assert rain["raining"] is storm["raining"] is True
    assert 0 < rain["severity"] < storm["severity"] <= 1
    assert reader.diag(barrier=True)["raining"] == "True"
    assert server.ask("weather:clear") == "OK: raining=False severity=0.00"
    assert reader.diag(barrier=True)["raining"] == "False"


def test_spawn_find_and_despawn_in_the_base_form(server, spawn):
    assert server.ask("spawn:3,4") == f"OK: spawned 4 of 4 id=3 at tile {commas(*spawn)}"
    heading, *rows = server.ask("find:npc,3").split("\n")
    assert heading.startswith("OK: 4 npc")
    assert len(rows) == 4
    for row in rows:
        assert re.fullmatch(r"  slot=\d+ id=3 name=Zombie tile=\d+,\d+ life=\d+/\d+", row)
    assert "  id=3 count=4 name=Zombie" in server.ask("entities:npc").split("\n")
    assert "Zombie" not in server.ask("entities:npc,0,0,10,10")
    assert server.ask("despawn:3").startswith("OK: removed 4 ")
    assert server.ask("find:npc,3").startswith("OK: 0 npc")


def test_spawn_find_and_despawn_in_the_json_form(server, reader, spawn):
    spawned = without_now(server.call("spawn", npc="DemonEye", count=3))
    # The simulator has no handles, with which a later request could choose these NPCs.
    spawned.pop("handles", None)
    assert spawned == {"asked": 3, "spawned": 3, "id": 2, "tile": spawn}
    found = reader.call("find", kind="npc", content="DemonEye", barrier=True)
    assert found["active"] == len({row["slot"] for row in found["rows"]}) == 3
    names = {"id": 2, "name": "DemonEye", "display_name": "Demon Eye"}
    assert found["rows"][0].keys() == {"slot", "tile", "life", "life_max", *names}
    assert found["rows"][0].items() >= names.items()
    around = [spawn[0] - 100, spawn[1] - 100, 200, 200]
    assert names | {"count": 3} in server.call("entities", kind="npc", area=around)["rows"]
    assert server.call("find", kind="npc", content=2, area=around)["active"] == 3
    assert server.call("find", kind="npc", area=[0, 0, 10, 10])["rows"] == []
    assert without_now(server.call("despawn", npc=2)) == {"removed": 3, "spared": 0}
    assert reader.call("find", kind="npc", content=2, barrier=True)["active"] == 0


@pytest.mark.usefixtures("spawn")
def test_a_variant_is_matched_by_its_own_id_and_by_its_type(server):
    assert server.call("spawn", npc="GreenSlime")["id"] == -3
    (row,) = server.call("find", kind="npc", content=-3)["rows"]
    assert row["name"] == "GreenSlime"
    assert server.call("find", kind="npc", content="RedSlime")["rows"] == []
    assert server.call("find", kind="npc", content="BlueSlime")["active"] == 1
    assert " id=1 name=Green Slime " in server.ask("find:npc,1")
    assert server.call("despawn", npc="BlueSlime")["removed"] == 1


@pytest.mark.usefixtures("spawn")
def test_despawning_all_spares_the_town(server):
    server.call("spawn", npc=GUIDE)
    town = server.call("entities", kind="npc")["active"]
    server.call("spawn", npc=ZOMBIE, count=2)
    assert without_now(server.call("despawn", npc="all")) == {"removed": 2, "spared": town}
    assert server.call("entities", kind="npc")["active"] == town > 0


@pytest.mark.usefixtures("spawn")
def test_npc_slots_run_out_and_only_the_base_form_cuts_lists(server):
    free = 200 - server.call("entities", kind="npc")["active"]
    server.call("spawn", npc=ZOMBIE, count=free - 3)
    assert server.ask("spawn:3,25").startswith("OK: spawned 3 of 25 ")
    assert server.call("spawn", npc=ZOMBIE)["spawned"] == 0
    assert len(server.call("find", kind="npc")["rows"]) == 200
    heading, *rows = server.ask("find:npc").split("\n")
    assert (heading.split()[1], len(rows)) == ("200", 64)


@pytest.mark.parametrize("kind", ["item", "projectile"])
def test_the_other_kinds_of_entity(server, kind):
    for verb in ("find", "entities"):
        nothing = server.call(verb, kind=kind, area=[0, 0, 10, 10])
        assert without_now(nothing) == {"active": 0, "rows": []}
        assert server.ask(f"{verb}:{kind}").startswith("OK: ")


def test_tiles_in_the_base_form(server, patch):
    area = commas(*patch)
    assert server.ask(f"settile:{area},0").startswith("OK: placed 6 ")
    assert re.fullmatch(r"OK: .* 0 empty.*\n  id=0 count=6", server.ask(f"tiles:{area}"))
    assert server.ask(f"cleartile:{area}").startswith("OK: cleared 6 ")
    assert re.fullmatch(r"OK: .* 6 empty.*", server.ask(f"tiles:{area}"))


def test_tiles_in_the_json_form(server, reader, patch):
    row = [*patch[:3], 1]
    assert without_now(server.call("settile", area=row, tile="WoodBlock")) == {
        "asked": 3,
        "placed": 3,
    }
    assert without_now(reader.call("tiles", area=patch, barrier=True)) == {
        "total": 6,
        "empty": 3,
        "rows": [{"id": WOOD, "name": "WoodBlock", "count": 3}],
    }
    assert server.call("settile", area=patch, tile=STONE)["placed"] == 6
    assert server.call("tiles", area=patch)["rows"] == [{"id": STONE, "name": "Stone", "count": 6}]
    server.call("cleartile", area=row)
    assert without_now(server.call("cleartile", area=patch)) == {"asked": 6, "cleared": 6}
    assert reader.call("tiles", area=patch, barrier=True)["empty"] == 6


def test_give(client):
    def carried():
        return int(client.diag()["inventory-stacks"])

    before = carried()
    given = client.call("give", item="Torch", count=70)
    assert without_now(given) == {"asked": 70, "given": 70, "id": TORCH}
    assert carried() == before + 70
    assert client.ask("give:8,5").startswith("OK: gave 5 ")
    client.wait(lambda: carried() == before + 75, "the torches")


def test_teleport(server, client, spawn):
    def column():
        return server.call("players", barrier=True)["rows"][0]["tile"][0]

    x, y = spawn
    assert client.call("teleport", to=[x + 30, y])["tile"] == [x + 30, y]
    assert column() == x + 30
    assert client.ask("teleport:spawn").startswith("OK:")
    assert column() == x
    assert client.ask(f"teleport:{x - 30},{y}").startswith("OK:")
    assert column() == x - 30
    assert client.call("teleport", to="spawn")["tile"] == spawn


def test_commands(sides, reader):
    """An install that has a command `echo` must print its words."""
    rows = reader.call("commandlist")["rows"]
    assert all(row.keys() == {"name", "callers", "usage"} for row in rows)
    assert reader.ask("commandlist").startswith(f"OK: {len(rows)} command")
    assert reader.ask("command:nosuchcommand").startswith(("REFUSED", "ERROR"))
    if "echo" not in [row["name"] for row in rows]:
        pytest.skip("no loaded mod has the command echo")
    for side in sides:
        assert side.call("command", line="echo a@b 世界")["lines"] == ["a@b 世界"]
        assert re.fullmatch("OK: .*\nhello world", side.ask("command:echo hello world"))


def test_chat(server, client):
    start = client.call("chat", barrier=True)["next"]
    assert without_now(server.call("say", text="mail a@b.example #r-abcd")) == {}
    assert client.ask("say:héllo: 世界 #beef").startswith("OK:")
    heard = client.call("chat", since=start, barrier=True)
    assert (heard["next"], heard["missed"]) == (start + 2, 0)
    assert heard["lines"][0].endswith("mail a@b.example #r-abcd")
    assert heard["lines"][1].endswith("héllo: 世界 #beef")
    assert client.call("chat", since=heard["next"])["lines"] == []


def test_base_chat_lists_the_last_25_lines(server, client):
    for number in range(27):
        server.call("say", text=f"line {number}")
    client.call("barrier")
    _, *lines = client.ask("chat").split("\n")
    assert [line.split()[-1] for line in lines] == [str(number) for number in range(2, 27)]


@pytest.mark.parametrize(
    "text",
    [
        *("time:noon", "weather:rain", "spawn:1", "despawn:all", 'spawn:{"npc":1}'),
        *("settile:9,9,1,1,1", "cleartile:9,9,1,1", 'makeplayer:{"name":"Nobody"}'),
    ],
)
def test_a_client_refuses_the_servers_verbs(client, text):
    assert client.ask(text).startswith("REFUSED")


@pytest.mark.parametrize(
    "text", ["give:8", 'give:{"item":8}', "teleport:spawn", "shot:full", "capture", "chat"]
)
def test_a_server_refuses_a_clients_verbs(server, text):
    assert server.ask(text).startswith("REFUSED")
