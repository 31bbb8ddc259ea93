name: The set keeps minions' damage while a magic weapon is held
description: The bug is of the kind in MountainDrew8/CalamityMod issue 44.
mods: [Summoner]
vars: {bug: false}
steps:
  - launch: {mode: bot, world: blank, configs: {Summoner/Bugs: {DeadSetBonus: "{{ bug }}"}}}
  - equip: Summoner/Hood
  - equip: Summoner/Robe
  - give: {item: Summoner/Wand, slot: 0}
  - spawn: {npc: BlueSlime, at: [~10, ~0], still: true, life: 100000}
  - shoot: {projectile: Summoner/Wisp, at: [~10, ~-1], damage: 100}
  - wait_until: events('npc_hit', minion=true) | length >= 5
  - name: no hit of the minion is halved
    assert: events('npc_hit', minion=true) | where(damage < 75) | length == 0
