name: The bridge answers and a character is logged in
description: It only reads, and needs no permission group.
game: dalamud
fallback: sim
steps:
  - launch
  - assert: player.hp > 0 and player.level >= 1
  - assert: tool('get_territory_info').territory_id > 0
