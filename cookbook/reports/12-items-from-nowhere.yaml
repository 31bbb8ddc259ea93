name: Moving a crafting station makes no items
description: >-
  https://github.com/hocha113/CalamityOverhaul/issues/12. Set `station_slot` and `bench_slot` from
  the picture: with wrong pixels nothing is moved, which the first check shows.
mods: [CalamityOverhaul, MagicStorage]
vars: {bench_slot: [45, 95], station_slot: [60, 400]}
steps:
  - launch:
      mode: singleplayer
      settings: {window: [1280, 720], ui_scale: 1}
      configs: {MagicStorage/MagicStorageConfig: {recursionCraftingDepth: 3}}
  - arena
  - place: {tile: MagicStorage/StorageHeart, at: [~5, ~-1]}
  - place: {tile: MagicStorage/CraftingAccess, at: [~3, ~-1]}
  - clear_inventory
  - give: {item: WorkBench, slot: 10}
  - interact: [~3, ~-1]
  - shot: full
  - click: {pixel: "{{ bench_slot }}"}
  - click: {pixel: "{{ station_slot }}"}
  - assert: carried('WorkBench') == 0
  - click: {pixel: "{{ station_slot }}"}
  - click: {pixel: "{{ bench_slot }}"}
  - assert: player.inventory | map(attribute='name') == ['WorkBench'] and count(item='all') == 0
