from tmlrun.games.tmodloader.launching.game_launcher import LOOPBACK as LOOPBACK  # MOVED
