# yaml-language-server: $schema=../schemas/recipe.schema.json
name: Slimes at noon
fallback: sim
steps:
  - snapshot
  - launch
  - time:noon
  - weather:clear
  - teleport:spawn
  - spawn: {npc: BlueSlime, count: 25}
  - wait_until: count(npc='BlueSlime') >= 20
  - shot: full
  - assert: diag.day and not diag.raining
  - restore
