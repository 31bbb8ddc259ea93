name: A hundred of the mod's slimes cost no more than three times what the game's do
mods: [ExampleMod]
steps:
  - launch: {mode: bot, world: blank, speed: max}
  - set_player: {god: true}
  - spawn: {npc: BlueSlime, count: 100}
  - measure: 600 ticks
    as: vanilla
  - despawn: all
  - spawn: {npc: ExampleMod/ExampleCustomAISlimeNPC, count: 100}
  - measure: 600 ticks
    as: modded
  - assert:
      - (modded.npcs | first).count == 100
      - modded.ms.p50 < 3 * vanilla.ms.p50
      - modded.bytes.mean < vanilla.bytes.mean + 10000
