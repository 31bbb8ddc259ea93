name: The boss is summoned, and fought through both phases
mods: [ExampleMod]
vars: {boss: ExampleMod/MinionBossBody}
steps:
  - launch: {mode: bot, world: blank}
  - arena
  - time: dusk
  - set_player: {god: true}
  - give: ExampleMod/MinionBossSummonItem
  # With this stone the player picks up no coins, which would need a client: see coin.yaml.
  - give: EncumberingStone
  - give: Minishark
  - give: {item: CrystalBullet, count: 9999}
  - use: ExampleMod/MinionBossSummonItem
  - speed: 16
  - fight: {npc: "{{ boss }}", item: Minishark}
    timeout: 3m
  - assert:
      - events('npc_killed', name='ExampleMod/MinionBossMinion') | length == 15
      - events('projectile_spawned', name='ExampleMod/MinionBossEye') | length > 0
      - saved('ExampleMod/DownedBossSystem').downedMinionBoss == 1
