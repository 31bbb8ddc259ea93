# yaml-language-server: $schema=../schemas/recipe.schema.json
name: Three kinds of check
description: True now, true in time, and true throughout.
fallback: sim
steps:
  - launch
  - time:midnight

  # True now. In a list, every false condition is reported.
  - assert:
      - not diag.day
      - count(npc='Guide') == 1
  - assert: {diag: {side: client, world_width: 4200}}

  # True in time. This ends as soon as it can, so it beats a fixed wait.
  - spawn: {npc: Bunny, count: 3}
  - wait_until: client.count(npc='Bunny') == 3
    timeout: 5s

  # True throughout: the only way to show that something does not happen.
  - despawn: Bunny
  - holds: count(npc='Bunny') == 0
    for: 30 ticks
