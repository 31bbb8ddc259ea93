name: A boss, its global and a pylon have state of their own
mods: [ExampleMod]
steps:
  - launch: {mode: server, world: blank}
  - time: dusk
  - spawn: ExampleMod/MinionBossBody
  - wait_until: count(npc='ExampleMod/MinionBossMinion') == 15
  - set: {boss: "{{ find(npc='ExampleMod/MinionBossBody') | one }}"}
  - assert: state(boss).MinionHealthTotal > 0 and not state(boss).SecondStage
  - kill: ExampleMod/MinionBossMinion
  - wait_until: state(boss).SecondStage
  - set_state: {ExampleMod/ProjectileModificationGlobalNPC: {timesHitByModifiedProjectiles: 2}}
    of: "{{ boss }}"
  - assert: state('ExampleMod/ProjectileModificationGlobalNPC', boss).timesHitByModifiedProjectiles == 2
  - place: {tile: ExampleMod/ExamplePylonTileAdvanced, at: [~10, ~-1]}
  - assert: state(tile(['~10', '~-1']).entity).isActive is boolean
