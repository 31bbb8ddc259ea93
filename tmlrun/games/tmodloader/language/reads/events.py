from tmlrun.games.tmodloader.session.shapes import EVENT_TYPES

BUILT_IN = EVENT_TYPES  # MOVED
