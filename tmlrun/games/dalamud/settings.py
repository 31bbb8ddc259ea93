"""This module reads the table `[dalamud]` of tmlrun.toml, which limits what recipes may do."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Any

from pydantic import Field

from tmlrun.problems import suggest
from tmlrun.recipe.fields import Fields, FieldType, Flag, parse_text, require_mapping, whole_number
from tmlrun.recipe.nodes import Invalid, Node
from tmlrun.runner.config import Location


def _parse_dll_path(node: Node) -> str:
    """Returns the absolute path of a plugin's .dll, and rejects any that is unsafe to type."""
    written = parse_text(node)
    # The bridge types it into a chat command, in quotes.
    if not written.isprintable() or '"' in written or not written.lower().endswith(".dll"):
        advice = "name the plugin's .dll, and put a Windows path in single quotes"
        raise Invalid("this is not the path of a plugin", advice, node.span)
    # Under Wine the game spells paths otherwise than this machine.
    if PureWindowsPath(written).is_absolute() or PurePosixPath(written).is_absolute():
        return written
    return str(Path(node.span.file).absolute().parent / Path(written).expanduser())


def _parse_plugins(node: Node) -> dict[str, str]:
    """Parses the setting `plugins` into the path of each plugin's .dll by its name."""
    table = require_mapping(node, "a table of plugins", "write {MyPlugin = 'MyPlugin.dll'}")
    return {name: _parse_dll_path(path) for name, path in table.entries.items()}


_PLUGINS_SCHEMA = {"type": "object", "additionalProperties": {"type": "string"}}
_Plugins = Annotated[dict[str, str], FieldType(_parse_plugins, "names with paths", _PLUGINS_SCHEMA)]


class Settings(Fields):
    key = "dalamud"

    port: Annotated[int, whole_number(1, 65535, "a port")] | None = Field(
        None, description="The port that is set in the game's /mcp window."
    )
    allow_chat: Flag = Field(False, description="Lets recipes chat on channels other than echo.")
    allow_plugin_management: Flag = Field(
        False, description="Lets recipes load, unload and reload the `plugins`."
    )
    plugins: _Plugins = Field({}, description="Each plugin's .dll, as the game spells the path.")
    source: Location | None = Field(None, description="The folder that --watch watches.")

    def authorize_call(self, tool: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the arguments to send, or raises `Invalid` if the settings forbid the call."""
        if tool == "send_chat" and arguments["channel"] != "echo" and not self.allow_chat:
            raise Invalid(
                f"chat on the channel {arguments['channel']} would reach other players",
                "use echo, or set `allow_chat = true` under [dalamud] in tmlrun.toml",
            )
        if tool != "manage_plugin":
            return dict(arguments)
        if not self.allow_plugin_management:
            raise Invalid(
                "this would manage the plugins of a live game",
                "set `allow_plugin_management = true` under [dalamud] in tmlrun.toml",
            )
        if arguments["action"] == "all":
            return dict(arguments)
        name = arguments["pluginName"]
        if name not in self.plugins:
            raise Invalid(
                f'`plugins` under [dalamud] in tmlrun.toml has no "{name}"',
                suggest(name, self.plugins) or f"add plugins.{name} = 'path/to/{name}.dll'",
            )
        path = {} if arguments["action"] == "unload" else {"filePath": self.plugins[name]}
        return {**arguments, **path}


class SimulatorSettings(Settings):
    """`SimulatorSettings` forbids nothing, as the simulator has no other players to protect."""

    def authorize_call(self, tool: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the arguments to send, with a made-up path for a plugin that is loaded."""
        if tool == "manage_plugin" and arguments["action"] in ("load", "reload"):
            return {**arguments, "filePath": f"{arguments['pluginName']}.dll"}
        return dict(arguments)
