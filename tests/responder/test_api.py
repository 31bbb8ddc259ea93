"""What mods can see of the stand-in is as in the game, or a build here would prove nothing."""

import json
import re
from collections import defaultdict

import pytest

from tests.standin.fixture import standin_install
from tests.standin.install import REPOSITORY

TABLE = REPOSITORY.parent / "shared" / "reference" / "tmodloader-api.tsv"

# The table has no top-level enums and no libraries.
NOT_IN_TABLE = {
    "FNA's source": {
        *(f"Microsoft.Xna.Framework.{name}" for name in ("Color", "Game", "GameTime", "Vector2")),
        "Microsoft.Xna.Framework.GraphicsDeviceManager",
        "Microsoft.Xna.Framework.Point",
        "Microsoft.Xna.Framework.Rectangle",
        "Microsoft.Xna.Framework.Graphics.GraphicsDevice",
        "Microsoft.Xna.Framework.Graphics.PresentationParameters",
        "Microsoft.Xna.Framework.Graphics.Texture2D",
    },
    "log4net's reference": {"log4net.ILog"},
    "tModLoader's ReLogic/Reflection/IdDictionary.cs.patch": {"ReLogic.Reflection.IdDictionary"},
    "tModLoader's ModLoader/ModSide.cs": {"Terraria.ModLoader.ModSide"},
    "tModLoader's ModLoader/ModCommand.cs": {"Terraria.ModLoader.CommandType"},
    "tModLoader's ModLoader/Config/ModConfig.cs": {"Terraria.ModLoader.Config.ConfigScope"},
    "tModLoader's Condition.cs": {"Terraria.Condition"},
    "tModLoader's ModLoader/AccessorySlotLoader.cs": {"Terraria.ModLoader.AccessorySlotType"},
    "the table's Player.Spawn": {"Terraria.PlayerSpawnContext"},
    "the table's NetMessage.SendTileSquare": {"Terraria.ID.TileChangeType"},
    "the table's FileMetadata.FromCurrentSettings": {"Terraria.IO.FileType"},
}
# The reference merges types that differ only in their type parameters.
MERGED = {"ModType": "ModType<TEntity, TModType>"}
DEFAULTS = {"byte.MaxValue": "255", "default(Color)": "null", "TileChangeType.None": "None"}


def plain(text):
    """Without what reflection spells differently: qualifiers, `?`, number suffixes, case."""
    for written, value in DEFAULTS.items():
        text = text.replace(written, value)
    text = re.sub(r"\b(?:[A-Z]\w*\.)+(?=[A-Z])|(?<= )\? |[?\"]", "", text)
    text = re.sub(r"(?<=\d)(\.0)?f?\b", "", text)
    return re.sub(r"\b(True|False)\b", lambda word: word[0].lower(), text).strip()


def spellings(kind, access, returns, member):
    """Each way in which the stand-in may declare a member of the table."""
    if kind == "property":
        name = re.sub(r"( = .*| \[[a-z, ]*\])$", "", member)
        members = [f"{name} [get]"] + [f"{name} [get, set]"] * member.endswith("[get, set]")
    elif kind == "field" and not returns.startswith("const"):
        members = [member.split(" = ")[0]]
    else:
        members = [member]
    # Interfaces are listed with modifiers that C# implies, and reflection doesn't show this one.
    bare = re.sub("^(abstract|virtual|readonly) ", "", returns) if kind == "method" else returns
    return {(kind, access, plain(each), plain(m)) for m in members for each in (returns, bare)}


def differences(types, table_lines):
    declared, members = defaultdict(set), defaultdict(set)
    names = {MERGED.get(each["name"], each["name"]) for each in types}
    for namespace, name, kind, *rest in (line.split("\t") for line in table_lines):
        if kind in ("class", "struct", "interface"):
            declared[name] |= {(namespace, kind)}
        elif name in names:
            members[name] |= spellings(kind, *rest)
    listed = set().union(*NOT_IN_TABLE.values())
    for each in types:
        name = MERGED.get(each["name"], each["name"])
        full_name = f"{each['namespace']}.{name}"
        if not declared[name] & {(each["namespace"], each["kind"]), ("?", each["kind"])}:
            if full_name not in listed:
                yield f"{full_name} is in neither the table nor the list"
            continue
        for kind, access, returns, member in each["members"]:
            implicit = member == f"{re.split('[.<]', name)[-1 if '.' in name else 0]}()"
            if not implicit and (kind, access, plain(returns), plain(member)) not in members[name]:
                yield f"{full_name}: {returns} {member}"


@pytest.fixture
def table():
    if not TABLE.exists():
        pytest.skip("the table of tModLoader's API is not beside the checkout")
    return TABLE.read_text(encoding="utf-8").splitlines()[1:]


@pytest.fixture
def types(tmp_path):
    listing = standin_install(tmp_path).run("-standinapi", "-tmlsavedirectory", tmp_path)
    return json.loads(listing.stdout)


def test_every_public_member_is_as_in_the_game(table, types):
    assert list(differences(types, table)) == []
    assert set().union(*NOT_IN_TABLE.values()) < {f"{t['namespace']}.{t['name']}" for t in types}


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("bool noItem=False", "bool noDrop=False"),
        ("int fluff=0", "int fluff=1"),
        ('"static double", "rainTime"', '"static int", "rainTime"'),
        ("SyncNPC = 23", "SyncNPC = 24"),
        ("worldPathName [get]", "worldPathName [get, set]"),
        ('"Terraria.IO", "name": "WorldFile"', '"Terraria", "name": "WorldFile"'),
    ],
)
def test_a_slip_would_be_found(table, types, right, wrong):
    slipped = json.loads(json.dumps(types).replace(right, wrong))
    assert len(list(differences(slipped, table))) == 1
