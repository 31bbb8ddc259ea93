"""Several sides at once: who they are, barriers and events."""

from pathlib import Path

import pytest

BUILT_IN_EVENTS = {
    *("npc_spawned", "npc_killed", "npc_hit", "item_dropped", "projectile_spawned", "player_hurt"),
    *("player_died", "player_joined", "player_left", "chat", "day", "night", "exception"),
}


@pytest.fixture(scope="module")
def second(shared, server):
    return shared.new_client(server, "Big Bird")


def newest_event(side):
    return side.call("barrier")["now"]["event"]


def events(side, since, kind):
    rows = side.call("events", since=since, barrier=True)["rows"]
    return [row for row in rows if row["type"] == kind]


def test_loaded(shared, server, sides):
    for side, kind in zip(sides, ("server", "client"), strict=False):
        loaded = side.call("loaded")
        assert (loaded["side"], loaded["address"]) == (kind, side.address)
        assert loaded["simulated"] is shared.install.simulated
        assert Path(loaded["save_dir"]) == shared.save_dir
        assert loaded["game_version"]
        assert loaded["degraded"] == []
        mods = {mod["name"]: mod["version"] for mod in loaded["mods"]}
        assert mods[shared.install.mod]
        assert "ModLoader" not in mods
    small_world = {"name": "Test World", "path": str(shared.world), "width": 4200, "height": 1200}
    on_server = server.call("loaded")
    assert on_server["world"].items() > small_world.items()
    assert on_server["player"] is None


def test_a_client_has_the_servers_world_and_its_own_player(shared, server, client):
    on_client = client.call("loaded")
    assert on_client["world"] == server.call("loaded")["world"] | {"path": None}
    character = shared.save_dir / "Players" / "n43n.plr"
    assert on_client["player"] == {"name": "n43n", "path": str(character)}


def test_tick_waits_for_a_tick_but_not_for_long(server):
    until = server.call("tick")["now"]["tick"] + 10
    replies = [server.call("tick", until=until)["now"]["tick"] for _ in range(6)]
    assert replies == sorted(replies)
    assert replies[-1] >= until
    assert server.call("tick", until=10**9)["now"]["tick"] < 10**9


def test_a_barrier_runs_an_update_on_every_side(server, client, second):
    sides = (server, client, second)
    for asker in sides:
        before = [side.call("tick")["now"]["tick"] for side in sides]
        assert asker.call("barrier").keys() == {"now"}
        after = [side.call("tick")["now"]["tick"] for side in sides]
        assert all(then < now for then, now in zip(before, after, strict=True))


def test_a_barrier_brings_the_servers_change_to_a_client(server, client):
    for to, day in [("midnight", "False"), ("noon", "True")] * 2:
        server.call("time", to=to)
        assert client.diag(barrier=True)["day"] == day


def test_a_barrier_brings_a_clients_change_to_the_others(server, client, second):
    x, y = server.call("loaded")["world"]["spawn"]
    for shift, reader in enumerate([server, second] * 2, 1):
        client.call("teleport", to=[x + 10 * shift, y])
        rows = reader.call("players", barrier=True)["rows"]
        assert [row["tile"][0] for row in rows if row["name"] == "n43n"] == [x + 10 * shift]


def test_an_event_is_recorded_once_on_the_side_that_owns_it(server, client):
    on_server, on_client = newest_event(server), newest_event(client)
    server.call("spawn", npc="DemonEye", count=2)
    server.call("say", text="hello")
    first, other = events(server, on_server, "npc_spawned")
    assert first.keys() == {"id", "tick", "type", "name", "display_name", "slot", "tile"}
    assert (first["name"], first["display_name"]) == ("DemonEye", "Demon Eye")
    assert first["slot"] != other["slot"]
    (said,) = events(client, on_client, "chat")
    assert said["text"].endswith("hello")
    assert events(client, on_client, "npc_spawned") == events(server, on_server, "chat") == []
    server.call("despawn", npc="DemonEye")
    assert events(server, on_server, "npc_killed") == []


def test_nightfall_and_daybreak_are_events(server):
    server.call("time", to="noon")
    since = newest_event(server)
    server.call("time", to="dusk")
    assert len(events(server, since, "night")) == 1
    server.call("time", to="dawn")
    assert len(events(server, since, "day")) == 1


def test_a_lapped_event_ring_says_what_was_missed(server):
    since = newest_event(server)
    for _ in range(14):
        assert server.call("spawn", npc="Zombie", count=150)["spawned"] == 150
        server.call("despawn", npc="Zombie")
    reply = server.call("events", since=since)
    newest = reply["now"]["event"]
    assert [row["id"] for row in reply["rows"]] == list(range(newest - 1999, newest + 1))
    assert reply["missed"] == newest - since - 2000 >= 100
    assert set(reply["types"]) >= BUILT_IN_EVENTS
    assert server.call("events", since=newest - 2000)["missed"] == 0


def test_a_healthy_game_has_no_exceptions(sides):
    for side in sides:
        reply = side.call("exceptions")
        assert (reply["rows"], reply["now"]["exceptions"]) == ([], 0)


@pytest.mark.parametrize(
    ("name", "token", "other_case"),
    [
        ("İpek", "pek-d466", "İPEK"),
        ("a@b#c", "a-b-c-0773", "A@B#C"),
        ("Zoë", "zo-fb44", "ZOË"),
        ("玩家", "player-069a", "玩家"),
    ],
)
def test_a_player_of_any_name_joins_answers_and_leaves(shared, server, name, token, other_case):
    since = newest_event(server)
    guest = shared.new_client(server, name)
    assert guest.reply_file.name.endswith(f"-capture-{token}.txt")
    assert f" name={name} tile=" in guest.exchange(f"players@{other_case}#r-a0b1")
    assert [row["player"] for row in events(server, since, "player_joined")] == [name]
    guest.quit(save=False)
    (left,) = server.wait(lambda: events(server, since, "player_left"), "the player to leave")
    assert left["player"] == name


def test_makeplayer_never_overwrites(shared, server):
    path = Path(server.call("makeplayer", name="Two Words")["path"])
    assert path == shared.save_dir / "Players" / "Two_Words.plr"
    before = path.read_bytes()
    assert server.ask_json("makeplayer", name="Two Words", journey=True).startswith("REFUSED")
    assert path.read_bytes() == before


def test_a_name_never_leads_out_of_the_players_folder(shared, server):
    server.ask_json("makeplayer", name="../../Out")
    made = shared.save_dir.parent.rglob("*.plr")
    assert {path.parent for path in made} <= {shared.save_dir / "Players"}
