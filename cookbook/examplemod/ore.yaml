name: A new world has the ore, and the boss's death brings more
mods: [ExampleMod]
vars: {everywhere: [0, 0, 4200, 1200]}
steps:
  - launch: server
  - set: {generated: "{{ (tiles(everywhere).rows | where(name='ExampleMod/ExampleOre') | one).count }}"}
  - assert: generated > 1000
  - spawn: ExampleMod/MinionBossBody
  - kill: ExampleMod/MinionBossBody
  - wait_until: (tiles(everywhere).rows | where(name='ExampleMod/ExampleOre') | one).count > generated
