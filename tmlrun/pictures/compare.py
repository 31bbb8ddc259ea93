from tmlrun.pictures.baselines import Picture as Picture  # noqa # MOVED
from tmlrun.pictures.baselines import Difference as Difference  # MOVED
from tmlrun.pictures.baselines import Rectangle as Rectangle  # MOVED
from tmlrun.pictures.baselines import UnreadablePicture as Unreadable  # MOVED

__all__ = ["Unreadable"]  # MOVED
