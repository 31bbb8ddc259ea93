name: A storage heart outlasts a save without its mod
description: https://github.com/tModLoader/tModLoader/issues/2151
mods: [MagicStorage]
steps:
  - launch: {mode: server, world: blank}
  - arena
  - place: {tile: MagicStorage/StorageHeart, at: [~4, ~-1]}
  - assert: tile(['~4', '~-1']).entity is not none
  - restart: {save: true, mods: []}
  - restart: {save: true, mods: [MagicStorage]}
  - assert: tile(['~4', '~-1']).entity is not none
