name: A pylon's entity comes and goes with it, and is saved
mods: [ExampleMod]
steps:
  - launch: {mode: server, world: blank}
  - arena
  - place: {tile: ExampleMod/ExamplePylonTileAdvanced, at: [~10, ~-1]}
  - restart: {save: true}
  - assert: tile(['~10', '~-1']).entity.name == 'ExampleMod/AdvancedPylonTileEntity'
  - break: [~10, ~-1]
  - assert: tile(['~10', '~-1']).entity is none
