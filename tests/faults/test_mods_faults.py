"""A mod's faults in each phase, and their healthy look-alikes, on the stand-in."""

import pytest

from tests.launcher.desk import SERVER
from tests.live.support import piped
from tests.standin.fixture import MODS
from tests.system import IN_WINE

PLAN = """
matrix: {{case: {cases}}}
steps:
  - launch:
      mode: {mode}
      configs: {{Faulty/Plan: {{Phase: "{{{{ case[0] }}}}", Way: "{{{{ case[1] }}}}"}}}}
      {more}
  - command: faulty
  - wait: 3 ticks
  - {end}
"""


def play(desk, cases, mode="server", end="stop: {save: true}", more=""):
    """Returns each case's report."""
    desk.develop(MODS / "Faulty")
    recipe = PLAN.format(cases=[case.split() for case in cases], mode=mode, end=end, more=more)
    return dict(zip(cases, desk.run(recipe).reports, strict=True))


def first_problems(reports):
    return {
        case: each["problems"][0]["message"] if each["problems"] else each["status"]
        for case, each in reports.items()
    }


def require_failures(reports, expected):
    found = first_problems(reports)
    assert {case: text for case, text in found.items() if expected[case] not in text} == {}
    assert {report["status"] for report in reports.values()} == {"failed"}


@pytest.mark.slow
def test_an_exception_names_the_mod_its_file_and_its_line(desk):
    [report] = play(desk, ["update swallows"]).values()
    [problem] = report["problems"]
    assert problem["message"] == (
        "Faulty threw on the server: System.InvalidOperationException: Faulty swallowed"
    )
    assert problem["details"][0].startswith("Ways.cs:20, in Faulty.Ways.")
    assert str(desk.project.temp) not in str(problem)


@pytest.mark.slow
def test_a_servers_faults_fail_from_its_loading_to_its_end(desk):
    expected = {
        "load throws": "Faulty failed to load on the server: System.InvalidOperationException",
        "load exits": "the server has ended: exit code 0",
        "worlddata throws": "Faulty threw on the server",
        "thread logs": "Faulty logged ERROR on the server: Faulty logged",
        "save throws": "Faulty threw on the server",
        "save exits": "the server crashed while quitting",
        "unload swallows": "Faulty threw on the server",
    }
    require_failures(play(desk, list(expected)), expected)


@pytest.mark.slow
@pytest.mark.skipif(IN_WINE, reason="under Wine, .NET hangs when a stack overflows")
def test_a_stack_overflow_in_quitting_is_named_with_or_without_saving(desk):
    expected = {"unload overflows": "Faulty overflowed the stack in Faulty.Ways.Recurse"}
    for end in ("stop: {save: true}", "assert: diag.day"):
        require_failures(play(desk, list(expected), end=end), expected)


@pytest.mark.slow
def test_a_crash_or_hang_in_quitting_fails_also_without_saving(desk):
    expected = {"unload exits": "while quitting"}
    require_failures(play(desk, list(expected), end="assert: diag.day"), expected)
    hang = {"unload hangs": "after it was told to quit"}
    require_failures(play(desk, list(hang), end="{restart: , timeout: 2s}"), hang)


@pytest.mark.slow
def test_a_client_leaves_its_world_as_a_player_does(desk):
    logged = 'Faulty logged ERROR on the client "Tester"'
    expected = {"presave logs": logged, "unload logs": logged, "worldload throws": "Faulty threw"}
    require_failures(play(desk, list(expected), "singleplayer"), expected)
    unsaved = play(desk, ["unload logs"], "singleplayer", end="assert: diag.day")
    require_failures(unsaved, expected)


@pytest.mark.slow
def test_a_packet_that_is_not_read_to_its_end_names_the_mod(desk):
    expected = {"packet underreads": "Read underflow 1 of 5 bytes caused by Faulty"}
    require_failures(play(desk, list(expected), "multiplayer", end="stop"), expected)


@pytest.mark.slow
def test_healthy_look_alikes_pass_and_are_no_events(desk):
    cases = [f"command {way}" for way in ("quiet", "ignored", "cancels", "traces", "warns")]
    end = "{command: faulty now, refused: takes no arguments}\n"
    end += "  - assert: events('exception') | length == 0"
    reports = play(desk, [*cases, "unload dawdles"], end=end)
    assert set(first_problems(reports).values()) == {"passed"}


@pytest.mark.slow
def test_a_hang_is_a_crash_that_xfail_must_name(desk):
    desk.develop(MODS / "Faulty")
    result = desk.run("""
        matrix: {crash: [true, false]}
        steps:
          - launch: {mode: server, configs: {Faulty/Plan: {Phase: command, Way: hangs}}}
          - {command: faulty, timeout: 3s, xfail: {reason: it hangs, crash: "{{ crash }}"}}
        """)
    assert [report["status"] for report in result.reports] == ["xfailed", "failed"], result
    assert "the server hangs" in result.text


TRIPS_THE_GAME = """
public class Wisp : Terraria.ModLoader.ModNPC {
    public override void SetDefaults() => (NPC.lifeMax, NPC.aiStyle) = (30, 3);
    public override void AI() => NPC.target = 300;
}
"""


@pytest.mark.slow
def test_an_npc_that_trips_the_games_own_ai_fails_by_name(desk):
    desk.develop(desk.source("Mine", TRIPS_THE_GAME))
    result = desk.run(SERVER + "- spawn: Mine/Wisp\n- wait: 5 ticks\n- assert: diag.day")
    assert result.code == 1, result
    assert "the game threw on the server, and removed the NPC Mine/Wisp" in result.text


ENDS_IN_A_CALL = """
public class Later : Terraria.ModLoader.ModSystem {
    static void Redirect() => System.Console.SetOut(null);
    public override void OnWorldLoad() =>
        System.Threading.Tasks.Task.WaitAny(System.Threading.Tasks.Task.Run(Redirect));
}
"""


@pytest.mark.slow
def test_a_task_that_fails_in_its_last_call_is_still_the_mods(desk):
    desk.develop(desk.source("Mine", ENDS_IN_A_CALL))
    result = desk.run(SERVER)
    assert (result.code, "in Mine.Later.Redirect" in result.text) == (1, True), result


OUTSIDE_THE_NAMESPACE = """
public static class Helpers { public static void Boom(string text) {
    try { throw new System.Exception(text); } catch (System.Exception) {} } }
namespace Mine { public class Many : Terraria.ModLoader.ModSystem {
    public override void OnWorldLoad() { for (int i = 0; i < 120; i++) Helpers.Boom($"known {i}"); }
    public override void OnWorldUnload() => Helpers.Boom("new");
} }
"""


@pytest.mark.slow
def test_many_allowed_exceptions_hide_none_from_outside_the_mods_namespace(desk):
    source = desk.develop(desk.source("Mine"))
    (source / "Code.cs").write_text(OUTSIDE_THE_NAMESPACE)
    result = desk.run("allow_log_errors: [known]\nsteps:\n" + SERVER)
    assert [each["message"] for each in result.report["problems"]] == [
        "Mine threw on the server: System.Exception: new"
    ]


@pytest.mark.slow
def test_the_shell_tells_of_an_exception_each_time(project):
    result = piped(project, "launch: server\n" + "trigger: fault:throw\n" * 2 + "time: noon")
    assert [status for _, status in result.steps] == ["passed", "failed", "failed", "passed"]
