name: The ore is spread over the world, and none is in the temple
description: Run it in many worlds with --world-seeds 1..10.
mods: [ExampleMod]
steps:
  - launch: server
  - assert: count(tile='ExampleMod/ExampleOre', area=landmark('caverns').area) > 100
  - assert: tiles(tile='ExampleMod/ExampleOre').bounds[2] > 4000
  - assert: count(tile='ExampleMod/ExampleOre', wall='LihzahrdBrickUnsafe') == 0
  - set: {nearest: "{{ find(tile='ExampleMod/ExampleOre', near=landmark('dungeon').tile, limit=1) | one }}"}
  - assert: tile(nearest.tile).name == 'ExampleMod/ExampleOre'
