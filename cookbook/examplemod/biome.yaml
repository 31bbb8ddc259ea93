name: Forty of the mod's blocks make its biome
mods: [ExampleMod]
steps:
  - launch: {mode: bot, world: blank}
  - arena
  - settile: {area: [~-20, ~0, 39, 1], tile: ExampleMod/ExampleBlock}
  - assert: "'ExampleMod/ExampleSurfaceBiome' not in biomes"
  - settile: {area: [~19, ~0, 1, 1], tile: ExampleMod/ExampleBlock}
  - assert: "'ExampleMod/ExampleSurfaceBiome' in biomes"
