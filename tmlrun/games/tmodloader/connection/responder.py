from tmlrun.games.tmodloader.connection.base import Connection as Responder  # MOVED

__all__ = ["Responder"]
