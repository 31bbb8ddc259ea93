name: The accessories give the stats that they promise, each to its class
mods: [ExampleMod]
steps:
  - launch: {mode: bot, world: blank}
  - equip: ExampleMod/ExampleStatBonusAccessory
  - assert:
      - player(damage_class='melee').crit == player.crit + 10
      - player(damage_class='ranged').attack_speed == 1.15
      - player(damage_class='magic').armor_penetration == 5
      - player(damage_class='ExampleMod/ExampleDamageClass').damage | round(2) == 1.4
  - equip: ExampleMod/ExampleShield
  - assert:
      - player.endurance == 0.9
      - player.life_regen >= info(item='ExampleMod/ExampleShield', fields='lifeRegen').lifeRegen > 0
      - not player(fields='mount.Active').mount.Active
