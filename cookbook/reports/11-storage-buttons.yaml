name: The storage window's filter buttons are in their place
description: >-
  https://github.com/blushiemagic/MagicStorage/issues/299. It needs a baseline that was approved on
  a version without the bug.
mods: [MagicStorage]
steps:
  - launch: {mode: singleplayer, settings: {window: [1920, 1080], ui_scale: 1.25}}
  - time: noon
  - set_world: {clock: false}
  - arena
  - place: {tile: MagicStorage/StorageHeart, at: [~5, ~-1]}
  - place: {tile: MagicStorage/StorageAccess, at: [~3, ~-1]}
  - interact: [~3, ~-1]
  - wait: 30 ticks
  - shot: {region: topleft, name: storage, baseline: true}
