# yaml-language-server: $schema=../schemas/recipe.schema.json
# A fragment: its name starts with _, so it runs only where it is included.
vars:
  enemy:        # no value, so `with` must give one
  size: 2
steps:
  - set: {before: "{{ count(npc=enemy) }}"}
  - spawn: {npc: "{{ enemy }}", count: "{{ size }}"}
  - assert: count(npc=enemy) == before + size
