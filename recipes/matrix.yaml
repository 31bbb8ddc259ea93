# yaml-language-server: $schema=../schemas/recipe.schema.json
name: Despawning spares the town
description: One scenario for each enemy. Try `--var enemy=Skeleton --var how_many=10`.
fallback: sim
vars:
  how_many: 3
matrix:
  enemy: [Zombie, DemonEye]
steps:
  - launch: server
  - time:midnight
  # A value takes "{{ }}"; a condition is an expression already.
  - spawn: {npc: "{{ enemy }}", count: "{{ how_many }}"}
  - assert: count(npc=enemy) == how_many
  - despawn: all
    as: swept
  - assert:
      - swept.removed == how_many
      - count(npc='Guide') == 1
