from tmlrun.bundles.packing import BundleContents as Packed  # MOVED

__all__ = ["Packed"]  # MOVED
from tmlrun.bundles.packing import write_bundle as pack  # MOVED

__all__ += ["pack"]  # MOVED
