name: The boss's defeat stays with its world
mods: [ExampleMod]
steps:
  - launch: {mode: bot, world: blank}
  - give: ExampleMod/ExampleSword
  # Its coins must fall out of reach, since picking one up needs a client.
  - spawn: {npc: ExampleMod/MinionBossBody, at: [~60, ~-5]}
  - kill: ExampleMod/MinionBossBody
  - assert: saved('ExampleMod/DownedBossSystem').downedMinionBoss == 1
  - enter: {new: Second}
  - assert: saved('ExampleMod/DownedBossSystem').downedMinionBoss is not defined
  - assert: count(tile='ExampleMod/ExampleOre') > 1000
  - assert: carried('ExampleMod/ExampleSword') == 1
  - enter: blank
  - assert: saved('ExampleMod/DownedBossSystem').downedMinionBoss == 1
