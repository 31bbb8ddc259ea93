name: The boss drops its items, and a trophy one time in ten
mods: [ExampleMod]
steps:
  - launch: {mode: server, world: blank}
  - spawn: ExampleMod/MinionBossBody
  - kill: ExampleMod/MinionBossBody
    as: boss
  - set: {items: "{{ boss.drops | where(name='ExampleMod/ExampleItem') | sum(attribute='stack') }}"}
  - assert:
      # The boss drops 12 to 15, and a GlobalNPC adds one to every enemy's loot.
      - items >= 13 and items <= 16
      - (loot(npc='ExampleMod/MinionBossBody', drops='ExampleMod/MinionBossTrophy') | one).chance | round(3) == 0.1
