name: Each hit names what dealt it
mods: [ExampleMod]
steps:
  - launch: {mode: bot, world: blank, speed: max}
  - set_player: {mana: 20}
  - give: ExampleMod/ExampleCustomDamageWeapon
  - give: ExampleMod/ExampleSimpleMinionItem
  - spawn: {npc: Zombie, at: [~2, ~0], still: true, life: 5000}
    as: target
  - buff: {buff: ExampleMod/ExampleDefenseDebuff, npc: "{{ target }}"}
  - use: ExampleMod/ExampleCustomDamageWeapon
  - assert:
      events('npc_hit') | first:
        {item: ExampleMod/ExampleCustomDamageWeapon, projectile: "", damage_class: ExampleMod/ExampleDamageClass}
  - use: {item: ExampleMod/ExampleSimpleMinionItem, at: [~-10, ~-6]}
  - wait_until: events('npc_hit', minion=true, item='ExampleMod/ExampleSimpleMinionItem') | length > 0
  - shoot: {projectile: ExampleMod/MinionBossEye, at: [~-6, ~-2], aim: [~0, ~-2]}
  - wait_until: events('player_hurt', projectile='ExampleMod/MinionBossEye') | length == 1
  - spawn: Zombie
  - wait_until: events('player_hurt', by_npc='Zombie') | length > 0
