name: The boss is shielded until its minions are dead
mods: [ExampleMod]
steps:
  - launch: {mode: server, world: blank}
  - time: dusk
  - spawn: ExampleMod/MinionBossBody
  - wait_until: count(npc='ExampleMod/MinionBossMinion') == 15
  - strike: {npc: ExampleMod/MinionBossBody, damage: 100}
    as: shielded
  - assert: shielded.damage == 0
  - kill: ExampleMod/MinionBossMinion
  - wait_until: not (find(npc='ExampleMod/MinionBossBody') | one).invulnerable
  - strike: {npc: ExampleMod/MinionBossBody, damage: 100}
    as: exposed
  - assert: exposed.damage > 0
