# yaml-language-server: $schema=../schemas/recipe.schema.json
name: Waves of enemies
description: Loops, an include with parameters, and cleaning up in `finally`.
fallback: sim
steps:
  - launch: server
  - time:midnight
  - for_each: [Zombie, Skeleton, Zombie]
    steps:
      - include: _wave.yaml
        with: {enemy: "{{ item }}", size: "{{ index + 1 }}"}
  - assert: count(npc='Zombie') == 4
  - note: "{{ count(npc='all') }} NPCs at the end"
finally:
  - despawn: all
