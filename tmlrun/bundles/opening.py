from tmlrun.bundles.archive import Bundle as Bundle  # MOVED
from tmlrun.bundles.archive import open_bundle as opened_bundle  # MOVED

__all__ = ["opened_bundle"]  # MOVED
