from tmlrun.games.tmodloader.values.launch_options import (
    DEFAULT_CHARACTER as DEFAULT_CHARACTER,  # MOVED
)
from tmlrun.games.tmodloader.values.launch_options import DEFAULT_WORLD as DEFAULT_WORLD  # MOVED
from tmlrun.games.tmodloader.values.launch_options import DIFFICULTIES as DIFFICULTIES  # MOVED
from tmlrun.games.tmodloader.values.launch_options import SIZES as SIZES  # MOVED
from tmlrun.games.tmodloader.values.launch_options import (
    CharacterChoice as CharacterChoice,  # MOVED
)
from tmlrun.games.tmodloader.values.launch_options import NewCharacter as NewCharacter  # MOVED
from tmlrun.games.tmodloader.values.launch_options import NewWorld as NewWorld  # MOVED
from tmlrun.games.tmodloader.values.launch_options import Saved as Saved  # MOVED
from tmlrun.games.tmodloader.values.launch_options import WorldChoice as WorldChoice  # MOVED
