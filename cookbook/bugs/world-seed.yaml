name: A world can be made from any seed
description: https://github.com/GabeHasWon/SpiritReforged/issues/197
mods: [Overgrowth]
vars: {bug: false}
steps:
  - launch: {mode: server, world: {new: Seeded}, configs: {Overgrowth/Bugs: {OffTheEdge: "{{ bug }}"}}}
  - assert: count(tile='Overgrowth/Bramble') > 1000
