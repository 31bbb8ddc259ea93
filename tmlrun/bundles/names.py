from tmlrun.bundles import is_bundle as is_bundle  # MOVED
