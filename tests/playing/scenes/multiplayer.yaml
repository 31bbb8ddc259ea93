mods: [Glitchwood]
steps:
  - launch
  - join: {new: Second}
  - press: Left
    steps:
      - press: Glitchwood/Whistle
      - assert: side('Second').player('Tester').velocity.x < 0 and side('Second').player.velocity.x == 0
  - assert: (players | where(name='Tester') | one).velocity.x == 0
  - assert: saved('Glitchwood/Habits').whistles == 1 and side('Second').saved('Glitchwood/Habits').whistles == 0
  - give: Torch,3
  - drop: {item: Torch, count: 3, at: [~30, ~-1]}
  - place: {tile: Glitchwood/Shrine, at: [~8, ~-1]}
  - assert:
      - (side('Second').find(item='Torch') | one).stack == 3
      - client.tile(['~8', '~-1']).entity is not none
  - break: [~8, ~-1]
  - assert: client.tile(['~9', '~-2']).empty
  - assert: count(npc='Bunny') == 0
  - set_world: {natural_spawns: true}
  - wait_until: count(npc='Bunny') > 0
  - die:
    side: Second
  - reset
  - assert:
      - players | where(dead=true) | length == 0 and not world.natural_spawns
      - client.count(item='all') == 0 and client.count(npc='Bunny') == 0
  - reenter:
    refused: only a singleplayer game
