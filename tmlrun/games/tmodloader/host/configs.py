"""This module writes mods' configs, and checks them, since the game ignores unknown names."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tmlrun.games.tmodloader.formats.tmod import Mod, read_assembly
from tmlrun.games.tmodloader.host.cache import cache_entry
from tmlrun.problems import Problem, RecipeError, SetupError, suggest
from tmlrun.saves.disk import explaining_os_errors

Configs = Mapping[str, Mapping[str, Any]]
"""These are fields and their values, by `Mod/ConfigClass`."""

_Classes = dict[str, list[str] | None]
"""It has what a file can set of each config class, or None if its base is in another mod."""

_MOD_CONFIG = ("Terraria.ModLoader.Config", "ModConfig")
# Only the running game can check the fields of a mod that uses these.
_RENAMING_ATTRIBUTES = ("JsonPropertyAttribute", "DataMemberAttribute")


class ConfigFiles:
    """`ConfigFiles` writes a launch's configs into a save directory."""

    def __init__(self, save_dir: Path) -> None:
        self.folder = save_dir / "ModConfigs"
        self._replaced: dict[str, bytes | None] = {}

    def write(self, configs: Configs) -> None:
        """Writes these configs, after undoing those that it wrote before."""
        with explaining_os_errors(f"write configs to {self.folder}"):
            for name, before in self._replaced.items():
                if before is None:
                    self._file_of(name).unlink(missing_ok=True)
                elif self.folder.is_dir():
                    self._file_of(name).write_bytes(before)
            self._replaced = {}
            for name, fields in configs.items():
                path = self._file_of(name)
                self._replaced[name] = path.read_bytes() if path.exists() else None
                self.folder.mkdir(exist_ok=True)
                path.write_text(json.dumps(fields, indent=2), encoding="utf-8")

    def require_accepted(self) -> None:
        """Raises if the game has deleted a written config, as it does one that it can't read."""
        for name in self._replaced:
            if not self._file_of(name).exists():
                raise RecipeError(
                    f"the game threw the config {name} away, and uses its defaults",
                    "give each field a value of its type",
                )

    def _file_of(self, name: str) -> Path:
        return self.folder / f"{name.replace('/', '_')}.json"


def configs_without_mod(configs: Configs, mods: Sequence[Mod]) -> Iterator[Problem]:
    names = [mod.name for mod in mods]
    for name in configs:
        if (owner := name.partition("/")[0]) not in names:
            advice = suggest(owner, names, list_up_to=0) or "add it to `mods`"
            yield Problem(f"the config {name} is for {owner}, which is not loaded", advice)


def require_known_configs(configs: Configs, mods: Sequence[Mod]) -> None:
    """Raises RecipeError for each config, field or null value that the game would ignore."""
    problems = list(configs_without_mod(configs, mods))
    by_name = {mod.name: mod for mod in mods}
    for name, fields in configs.items():
        owner, _, config = name.partition("/")
        problems += [
            Problem(f'the game ignores a null for "{field}" of {name}', "give it a value")
            for field, value in fields.items()
            if value is None
        ]
        if owner not in by_name:
            continue
        classes, renames_fields = _read_config_classes(by_name[owner])
        if config not in classes:
            certain = [each for each, members in classes.items() if members is not None]
            advice = suggest(config, certain) or ("" if certain else "it has none")
            problems.append(Problem(f'{owner} has no config class "{config}"', advice))
        elif (members := classes[config]) is not None and not renames_fields:
            # The game matches a field's name in any case.
            known = {member.lower() for member in members}
            problems += [
                Problem(f'the config {name} has no field "{field}"', suggest(field, members))
                for field in fields
                if field.lower() not in known
            ]
    if problems:
        raise RecipeError.of(problems)


def _read_config_classes(mod: Mod) -> tuple[_Classes, bool]:
    """Returns a built mod's config classes, and whether JSON may name their fields otherwise."""

    def fill(entry: Path) -> None:
        assert mod.file
        try:
            configs = _parse_config_classes(read_assembly(mod.file))
        except Exception as error:  # the parser has no error class of its own
            message = f"the code in {mod.file} can't be read: {error}"
            raise SetupError(message, "build or download that mod again") from error
        (entry / "classes.json").write_text(json.dumps(configs), encoding="utf-8")

    stored = cache_entry("configs-3", mod.sha256, fill) / "classes.json"
    classes, renames_fields = json.loads(stored.read_bytes())
    return classes, renames_fields


def _parse_config_classes(code: bytes) -> tuple[_Classes, bool]:
    """Finds the subclasses of ModConfig in a .NET assembly, with their settable members."""
    import dnfile

    assembly: Any = dnfile.dnPE(data=code)  # type: ignore[no-untyped-call]
    rows = assembly.net.mdtables.TypeDef.rows
    classes: _Classes = {}
    for row in (row for row in rows if not row.Flags.tdAbstract):
        base = row
        members: list[str] = []
        for _ in rows:
            if not hasattr(base, "FieldList"):
                break
            members += _settable_members(base)
            base = base.Extends and base.Extends.row
        namespace = str(getattr(base, "TypeNamespace", ""))
        if (namespace, str(getattr(base, "TypeName", ""))) == _MOD_CONFIG:
            classes[str(row.TypeName)] = members
        elif base and namespace.partition(".")[0] not in ("System", "Terraria", "Microsoft"):
            classes.setdefault(str(row.TypeName), None)
    used_types = {str(row.TypeName) for row in assembly.net.mdtables.TypeRef.rows}
    return classes, not used_types.isdisjoint(_RENAMING_ATTRIBUTES)


def _settable_members(type_def: Any) -> Iterator[str]:
    for field in (each.row for each in type_def.FieldList):
        if field.Flags.fdPublic and not (field.Flags.fdStatic or field.Flags.fdInitOnly):
            yield str(field.Name)
    for method in (each.row for each in type_def.MethodList):
        name = str(method.Name)
        if name.startswith("set_") and method.Flags.mdPublic and not method.Flags.mdStatic:
            yield name.removeprefix("set_")
