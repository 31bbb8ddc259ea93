"""The bot, and the verbs that it shares with clients: `fight`, `craft`, `talk` and `biomes`."""

import copy
import os
from pathlib import Path

import pytest

from tests.conformance.raw import Games, read_text
from tmlrun.games.tmodloader.protocol.verbs import ABILITIES, VERBS

pytestmark = pytest.mark.slow

NAME = "Tester"


@pytest.fixture(scope="module")
def with_market(install):
    if install.simulated:
        pytest.skip("the simulator has no bot")
    changed = copy.copy(install)
    changed.mods = (install.mod, "Market")
    return changed


def start_bot(games):
    server = games.server("-tmlrunbot").ready()
    if not (games.save_dir / "Players" / f"{NAME}.plr").exists():
        server.call("makeplayer", name=NAME)
    server.call("join_bot", character=NAME)
    return server


@pytest.fixture(scope="module")
def running_bot(with_market, tmp_path_factory):
    with Games(with_market, tmp_path_factory.mktemp("bot")) as games:
        yield start_bot(games)


@pytest.fixture(scope="module")
def running_singleplayer(with_market, tmp_path_factory):
    if not with_market.has_client:
        pytest.skip("it needs a client")
    with Games(with_market, tmp_path_factory.mktemp("singleplayer")) as games:
        server = games.server().ready()
        server.call("makeplayer", name=NAME)
        server.quit(save=False)
        yield games.singleplayer(NAME).ready()


def set_stage(side):
    side.call("reset")
    side.call("arena")
    side.call("teleport", to="spawn")
    wait_ticks(side, 5)
    return side


@pytest.fixture
def bot(running_bot):
    return set_stage(running_bot)


@pytest.fixture(params=["running_bot", "running_singleplayer"])
def player(request, with_market):
    """A side with a player of its own, of either kind."""
    return set_stage(request.getfixturevalue(request.param))


def wait_ticks(side, ticks):
    until = side.call("tick")["now"]["tick"] + ticks
    side.wait(lambda: side.call("tick", until=until)["now"]["tick"] >= until, "the ticks")


def near_spawn(side, right, down=0):
    x, y = side.call("world")["spawn"]
    return [x + right, y + down]


def carried(side, item):
    return sum(row["stack"] for row in side.call("player")["inventory"] if row["name"] == item)


def refusal(side, verb, /, **request):
    reply = side.ask_json(verb, **request)
    assert reply.startswith("REFUSED"), reply
    return reply


def test_loaded_names_the_bot(bot):
    loaded = bot.call("loaded")
    assert (loaded["side"], loaded["player"]["name"]) == ("server", NAME)
    assert (loaded["bot"], loaded["degraded"]) == ({"broken": {}}, [])
    assert bot.diag(barrier=True)["player"] == NAME


def test_what_needs_a_window_is_refused(bot):
    for verb in VERBS.values():
        if verb.needs_window:
            assert "needs a window" in refusal(bot, verb.name)


def test_the_bot_is_updated_as_a_local_player(bot):
    before = bot.call("player")
    bot.call("equip", item="Shackle")
    bot.call("buff", buff="Ironskin", ticks=10)
    bot.call("press", hold=1, keys=["Right"], ticks=30)
    wait_ticks(bot, 30)
    after = bot.call("player")
    assert after["position"][0] > before["position"][0] + 1
    assert after["defense"] == before["defense"] + 1
    assert "Ironskin" not in [buff["name"] for buff in after["buffs"]]


def test_a_reset_revives_the_bot(bot):
    since = bot.call("tick")["now"]["event"]
    bot.call("give", item="Gel")
    bot.call("die")
    assert "player_died" in [row["type"] for row in bot.call("events", since=since)["rows"]]
    assert "is dead" in refusal(bot, "give", item="Gel")
    bot.call("reset")
    assert (bot.call("player")["dead"], carried(bot, "Gel")) == (False, 0)


def test_input_is_judged_in_its_own_update_at_any_speed(bot):
    bot.call("speed", times=100)
    bot.call("use", hold=1, item="CopperShortsword", ticks=1)
    bot.call("give", item="Market/Token")
    assert "did not use" in refusal(bot, "use", hold=2, item="Market/Token", ticks=1)


def test_the_bot_sees_chat(bot):
    since = bot.call("chat")["next"]
    bot.call("say", text="hello")
    bot.call("say", text="/me waves")
    assert bot.call("chat", since=since)["lines"] == ["hello", f"*{NAME} waves"]


def test_only_code_that_no_server_runs_needs_a_client(bot):
    for command in ("panel", "panelforall", "title"):
        assert bot.ask_json("command", line=command).startswith("ERROR")
    marked, unmarked, doubtful = bot.call("exceptions")["rows"][-3:]
    assert marked["needs_client"].startswith("ShowPanel.Action runs only for a client's own player")
    assert "ShowPanelToAll" in unmarked["stack"]
    assert not {"needs_client", "bot_is_local"} & unmarked.keys()
    assert (doubtful["bot_is_local"], "needs_client" in doubtful) == (True, False)
    log = read_text(Path(bot.heartbeat()["log-path"]))
    assert log.count("That exception needs a client: ") == 1
    assert marked["needs_client"] in log
    assert log.count("That exception came while the bot was the local player") == 1


def test_a_right_click_that_does_nothing_is_refused(player):
    assert "did nothing" in refusal(player, "interact", hold=1, at=near_spawn(player, 1))


def test_a_fight_lasts_until_the_foe_is_dead(player):
    fight = {"hold": 1, "npc": "Market/Scarecrow", "item": "CopperShortsword"}
    assert "spawn one first" in refusal(player, "fight", **fight)
    player.call("spawn", npc="Market/Scarecrow", at=near_spawn(player, -2))
    player.call("fight", **fight)
    player.wait(lambda: not player.call("held", hold=1)["busy"], "the end of the fight")
    assert player.call("held", hold=1)["hits"] >= 2
    killed = [row for row in player.call("events")["rows"] if row["type"] == "npc_killed"]
    assert killed[-1]["name"] == "Market/Scarecrow"


def test_crafting_needs_the_ingredients_and_the_station(player):
    lacking = refusal(player, "craft", item="Market/Token")
    assert lacking.endswith("it needs 2 Wood (it carries 0), WorkBenches nearby")
    player.call("give", item="Wood", count=5)
    assert refusal(player, "craft", item="Market/Token").endswith("it needs WorkBenches nearby")
    player.call("place", tile="WorkBenches", at=near_spawn(player, 2, -1))
    assert len(player.call("craft", item="Market/Token", count=3)["crafted"]) == 2
    assert (carried(player, "Market/Token"), carried(player, "Wood")) == (2, 1)


def test_talking_goes_through_the_npcs_hooks(player):
    trader = {"npc": "Market/Trader"}
    assert "spawn one first" in refusal(player, "talk", **trader)
    player.call("spawn", **trader)
    greeting = player.call("talk", **trader)
    assert (greeting["text"], greeting["shop"]) == ("Tokens for sale.", None)
    assert greeting["buttons"] == ["Shop", "Gossip"]
    assert player.call("talk", **trader, button="second")["text"] == "Nothing new."
    (offer,) = player.call("talk", **trader, button="first")["shop"]
    assert "doesn't sell Gel" in refusal(player, "talk", **trader, buy="Gel")
    assert "lacks the money" in refusal(player, "talk", **trader, buy="Market/Token")
    player.call("give", item="CopperCoin", count=2 * offer["price"] + 1)
    assert player.call("talk", **trader, buy="Market/Token", count=3)["bought"] == 2
    assert (carried(player, "Market/Token"), carried(player, "CopperCoin")) == (2, 1)


def test_biomes_has_vanilla_and_modded_ones(player):
    player.call("weather", to="clear")
    dry = player.call("biomes")
    assert "Market/Puddles" in set(dry["known"]) - set(dry["names"])
    player.call("weather", to="rain")
    assert {"OverworldHeight", "Market/Puddles"} <= set(player.call("biomes")["names"])


def test_the_character_and_the_world_are_saved(with_market, tmp_path):
    with Games(with_market, tmp_path) as games:
        bot = start_bot(games)
        glass = near_spawn(bot, 0, -20)
        bot.call("give", item="Gel", count=3)
        bot.call("settile", tile="Glass", area=[*glass, 1, 1])
        bot.call("reenter")
        assert bot.call("saved", name="Market/Visits")["data"] == {"count": 2}
        bot.call("give", item="Gel")
        assert bot.quit(save=True) == 0

        bot = start_bot(games)
        assert bot.call("saved", name="Market/Visits")["data"] == {"count": 3}
        assert (carried(bot, "Gel"), bot.call("tile", at=glass)["name"]) == (4, "Glass")


def test_only_one_readable_character_joins(with_market, tmp_path):
    with Games(with_market, tmp_path) as games:
        (games.save_dir / "Players" / "Torn.plr").write_bytes(os.urandom(1000))
        server = games.server("-tmlrunbot").ready()
        server.call("makeplayer", name=NAME)
        server.call("makeplayer", name="Traveller", journey=True)
        assert "join_bot first" in refusal(server, "give", item="Gel")
        assert "join_bot first" in refusal(server, "prove_bot")
        for name in ("Nobody", f"../Players/{NAME}"):
            assert ".plr file in" in refusal(server, "join_bot", character=name)
        assert "couldn't read" in refusal(server, "join_bot", character="Torn")
        assert "Journey" in refusal(server, "join_bot", character="Traveller")
        server.call("join_bot", character=NAME)
        assert "only one bot" in refusal(server, "join_bot", character=NAME)


def test_every_ability_passes_its_trial(with_market, tmp_path):
    with Games(with_market, tmp_path) as games:
        bot = start_bot(games)
        rows = [bot.call("prove_bot", abilities=[name])["rows"] for name in ABILITIES]
        assert rows == [[{"ability": name, "passed": True, "why": ""}] for name in ABILITIES]


def test_a_broken_ability_fails_alone(with_market, tmp_path, monkeypatch):
    if with_market.name != "standin":
        pytest.skip("only the stand-in can be told to break an ability")
    monkeypatch.setenv("STANDIN_UNPATCHED_ABILITY", "swing")
    monkeypatch.setenv("STANDIN_FAILED_ABILITY", "biome")
    with Games(with_market, tmp_path) as games:
        bot = start_bot(games)
        assert list(bot.call("loaded")["bot"]["broken"]) == ["swing"]
        rows = bot.call("prove_bot")["rows"]
        assert [row["ability"] for row in rows] == list(ABILITIES)
        assert [row["ability"] for row in rows if not row["passed"]] == ["swing", "biome"]


def test_abilities_name_verbs_of_the_table():
    assert {verb for ability in ABILITIES.values() for verb in ability.verbs} <= VERBS.keys()
