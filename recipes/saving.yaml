# yaml-language-server: $schema=../schemas/recipe.schema.json
name: A platform survives a restart
description: Saving, restarting, and going back to a snapshot.
fallback: sim
vars:
  # ~ counts from the world's spawn.
  platform: [~-2, ~-30, 5, 1]
steps:
  - snapshot
  - launch: server
  - cleartile: "{{ platform }}"
  - settile: {area: "{{ platform }}", tile: Glass}
  - restart: {save: true}
  - assert: tiles(platform).Glass == 5

  - restore
  - launch: server
  - assert: tiles(platform).Glass == 0
