mods: [Glitchwood]
steps:
  - launch: singleplayer
  - give: {item: Glitchwood/Sling, prefix: Unreal, slot: 20}
  - give: {item: Torch, count: 9, slot: 0}
  - give: {item: Torch, prefix: Warding}
    refused: can't have the prefix Warding
  - assert:
      - (player.inventory | where(slot=20) | one).prefix == 'Unreal'
      - (player.inventory | where(slot=0) | one).name == 'Torch' and carried('CopperShortsword') == 1

  - use: {item: Glitchwood/Sling, at: [~-30, ~-20]}
  - set: {arrow: "{{ find(projectile='all') | one }}"}
  - assert: arrow.velocity.x < 0 and arrow.velocity.y < 0 and arrow.damage == 7
  - use: {button: right}
  - buff: {buff: Poisoned, for: 1m}
  - use: Glitchwood/Sling
    refused: did not use
  - use: Gel
    refused: carries no Gel
  - press: {keys: [Glitchwood/Whistle, Right], for: 16 ticks}
  - press: Glitchwood/Whistel
    refused: the nearest are Glitchwood/Whistle
  - click: [200, 100]
  - click: [5000, 100]
    refused: inside the window
  - interact: [~40, ~0]
    refused: out of the player's reach
  - name: the mod saw one press of exactly that length
    assert:
      - saved('Glitchwood/Habits').whistles == 1 and saved('Glitchwood/Habits').releases == 1
      - saved('Glitchwood/Habits').whistle_ticks == 16
      - saved('Glitchwood/Habits').alternates == 1 and saved('Glitchwood/Habits').click == [200, 100]
      - player.position.x == world.spawn.x + 3.5 and has_buff('Poisoned')

  - drop: Torch,10
    refused: carries only 9
  - drop: {item: Torch, count: 4, at: [~20, ~-1]}
  - drop: Torch
  - open: Torch
    refused: can't be opened
  - assert: carried('Torch') == 4 and find(item='Torch') | map(attribute='stack') == [4, 1]

  - equip: IronHelmet
  - equip: Shackle
  - equip: {item: Shackle, slot: head}
    refused: doesn't fit
  - equip: {item: Shackle, slot: accessory6}
    refused: locked
  - equip: {item: Shackle, slot: Glitchwood/CharmSolt}
    refused: the nearest are Glitchwood/CharmSlot
  - equip: {item: Glitchwood/BarkCharm, slot: Glitchwood/CharmSlot}
  - assert: player.equipment | map(attribute='slot') == ['head', 'accessory1', 'Glitchwood/CharmSlot']
  - set_player: {life: 101}
    refused: from 1 to 100
  - set_player: {life: 50, mana: 3}
  - hurt: 10
  - hurt: 10
    as: second
  - assert: second.damage == 7 and player.life == 36 and player.mana == 3
  - set_player: {god: true}
  - hurt: 500
  - die:
    refused: did not die
  - assert: player.life == 36

  - reenter
  - assert: carried('Torch') == 4 and saved('Glitchwood/Habits').whistles == 1
  - buff: Ironskin
  - equip: {item: Glitchwood/BarkCharm, slot: Glitchwood/CharmSlot}
  - reset
  - assert: player.defense == 0 and player.equipment | length == 0 and carried('Torch') == 0
  - die
  - give: Torch
    refused: is dead
  - press: Jump
    refused: is dead
  - reset
  - assert: not player.dead and player.life == 100
