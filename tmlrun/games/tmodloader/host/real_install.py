from tmlrun.games.tmodloader.host.install import RealInstall as RealInstall  # MOVED
