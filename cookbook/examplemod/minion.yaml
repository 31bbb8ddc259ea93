name: The minion appears at the cursor, hunts an enemy and stays
mods: [ExampleMod]
steps:
  - launch: {mode: bot, world: blank}
  - arena
  - time: midnight
  - set_player: {mana: 20, god: true}
  - give: ExampleMod/ExampleSimpleMinionItem
  - use: {item: ExampleMod/ExampleSimpleMinionItem, at: [~-10, ~-6]}
  - assert:
      - (events('projectile_spawned', name='ExampleMod/ExampleSimpleMinion') | one).tile.x < player.tile.x - 8
      - player.minions == 1
  # An enemy that outlives the test drops no coins: see coin.yaml.
  - spawn: {npc: PossessedArmor, at: [~25, ~-1]}
  - wait_until: events('npc_hit', name='PossessedArmor') | length >= 2
  - assert: has_buff('ExampleMod/ExampleSimpleMinionBuff')
