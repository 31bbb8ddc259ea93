name: The boss stays defeated after a restart
mods: [ExampleMod]
steps:
  - launch: {mode: server, world: blank}
  - assert: saved('ExampleMod/DownedBossSystem').downedMinionBoss is not defined
  - spawn: ExampleMod/MinionBossBody
  - kill: ExampleMod/MinionBossBody
  - restart: {save: true}
  - assert: saved('ExampleMod/DownedBossSystem').downedMinionBoss == 1
