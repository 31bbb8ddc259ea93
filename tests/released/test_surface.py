"""The names that the last release's docs show are still there, or the changelog says otherwise."""

import dataclasses
import inspect
from pathlib import Path

import click
import pytest

import tmlrun
from tests.mcp_server.agent import served
from tests.project import REPOSITORY
from tmlrun.cli.main import tmlrun as command_line
from tmlrun.recipe.header import Header
from tmlrun.runner.loading import find_language


def commands(name, command):
    options = (each for each in command.params if isinstance(each, click.Option))
    yield name, [flag for each in options for flag in each.opts]
    for inner in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from commands(f"{name} {inner}", command.get_command(None, inner))


def python():
    for name in tmlrun.__all__:
        value = getattr(tmlrun, name)
        if dataclasses.is_dataclass(value):
            yield f"tmlrun.{name}", [field.name for field in dataclasses.fields(value)]
        else:
            yield f"tmlrun.{name}", list(inspect.signature(value).parameters)


def language():
    yield "recipe", Header.field_keys()
    for game in map(find_language, ("tmodloader", "sts2", "dalamud")):
        for kind, words in (("step", game.steps), ("read", game.reads)):
            for key, word in words.items():
                yield f"{game.game} {kind} {key}", word.field_keys()


def released():
    """Yields each name with each of its flags, fields or parameters, and with None for itself."""
    for line in Path(__file__).with_name("surface.txt").read_text("utf-8").splitlines():
        name, _, parts = line.partition(":")
        yield from ((name, part) for part in (None, *parts.split()))


@pytest.mark.slow
def test_a_released_name_goes_only_with_an_upgrade_step(project):
    with served(project) as agent:
        tools = agent.ask("list_tools").tools
    now = dict([*commands("tmlrun", command_line), *python(), *language()])
    now |= {f"mcp {tool.name}": list(tool.input_schema["properties"]) for tool in tools}
    present = {(name, part) for name, parts in now.items() for part in (None, *parts)}
    changelog = (REPOSITORY / "CHANGELOG.md").read_text(encoding="utf-8")
    gone = [(name, part) for name, part in released() if (name, part) not in present]
    unexplained = [
        (name, part)
        for name, part in gone
        if f"`{part or name.split()[-1]}` is gone" not in changelog
    ]
    assert unexplained == []


def test_only_released_reads_reserve_their_names():
    for game in map(find_language, ("tmodloader", "sts2", "dalamud")):
        reserved = {f"{game.game} read {key}" for key in game.reads if not game.lets_var_hide(key)}
        assert reserved <= {name for name, _ in released()}


@pytest.mark.slow
def test_a_var_hides_a_later_read(project):
    later = [*filter(find_language("tmodloader").lets_var_hide, find_language("tmodloader").reads)]
    assert "biomes" in later
    steps = "".join(
        f"""
          - assert: {name} is undefined
          - set: {{{name}: true}}
          - assert: {name}
          - set: {{{name}: {{a: [1]}}}}
          - assert: {name}.a[0] == 1 and {name}.b is undefined"""
        for name in later
    )
    result = project.run(f"        steps:{steps}")
    assert result.code == 0, result
    result = project.run("""
        matrix: {biomes: [1, 2]}
        steps:
          - assert: biomes < 3
          - assert: biomes == 2
            if: biomes > 1
    """)
    assert (result.code, "never ran" in result.text) == (0, False), result
    assert "can't be named" in project.run("{vars: {player: 1}, steps: [note: x]}").text
