# yaml-language-server: $schema=../schemas/recipe.schema.json
name: A server on its own
description: Needs no client, and so no copy of Terraria. This is what public CI can run.
fallback: sim
steps:
  - launch: {mode: server, world: blank}
  - time: midnight
  - assert: not diag.day
  - spawn: {npc: Zombie, count: 3}
  - holds: count(npc='Zombie') == 3
    for: 30 ticks
  - assert: events('npc_spawned') | length >= 3
  - despawn: all
  - assert: count(npc='Zombie') == 0
  - settile: {area: [~0, ~-30, 4, 2], tile: Stone}
