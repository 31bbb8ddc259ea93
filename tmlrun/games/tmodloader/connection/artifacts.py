from tmlrun.games.tmodloader.connection.base import read_png as read_png  # MOVED
