name: Clients agree on an enemy's modifiers
description: >-
  https://github.com/Path-of-Terraria/PathOfTerraria/issues/201. It compares what the mod syncs and
  the stats that modifiers change, so it misses one that is neither synced nor changes a stat.
mods: [PathOfTerraria]
steps:
  - launch: {mode: multiplayer, world: blank}
  - join: {new: Second}
  - time: midnight
  - spawn: {npc: Zombie, count: 50, at: [~35, ~-5]}
  - for_each: [synced, life_max, damage, defense]
    steps:
      - assert: >-
          client.find(npc='Zombie') | map(attribute=item)
          == side('Second').find(npc='Zombie') | map(attribute=item)
