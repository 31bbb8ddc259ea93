description: Every player step and read that needs no window. It holds on the real server's bot too.
mods: [Glitchwood, Market, Brawl]
steps:
  - launch: {mode: singleplayer, player: {new: Tester}}
  - arena
  - teleport: spawn
  - assert: (players | one).name == 'Tester' and player('Tester').name == player.name
  - assert: side('Tester').diag.player == 'Tester'
  - assert: events('player_joined', player='Tester') | length == 1

  - give: {item: Glitchwood/Sling, slot: 20}
  - use: {item: Glitchwood/Sling, at: [~-30, ~-20]}
  - assert: events('projectile_spawned', name='WoodenArrowFriendly') | length == 1
  - use: {button: right}
  - buff: {buff: Poisoned, for: 1m}
  - use: Glitchwood/Sling
    refused: did not use
  - press: {keys: [Glitchwood/Whistle, Right], for: 16 ticks}
  - assert:
      - saved('Glitchwood/Habits').whistles == 1 and saved('Glitchwood/Habits').whistle_ticks == 16
      - saved('Glitchwood/Habits').alternates == 1
      - player.position.x > world.spawn.x + 0.6 and has_buff('Poisoned')
  - reset
  - arena
  - teleport: spawn

  - interact: [~1, ~0]
    refused: did nothing
  - place: {tile: Glitchwood/Shrine, at: [~2, ~-1]}
  - interact: [~2, ~-1]
  - assert: saved('Glitchwood/Prayers').names == ['Tester']
  - give: Glitchwood/Pouch
  - open: Glitchwood/Pouch
  - wait_until: carried('Glitchwood/Amber') == 5 and carried('Wood') == 2
  - drop: {item: Glitchwood/Amber, count: 2, at: [~20, ~-1]}
  - assert: carried('Glitchwood/Amber') == 3 and (find(item='Glitchwood/Amber') | one).stack == 2

  - craft: Market/Token
    refused: WorkBenches nearby
  - place: {tile: WorkBenches, at: [~-2, ~-1]}
  - craft: Market/Token
    as: made
  - assert: (made.crafted | one).name == 'Market/Token' and carried('Wood') == 0
  - spawn: {npc: Market/Trader, at: [~-6, ~-1]}
  - talk: Market/Trader
    as: greeting
  - talk: {npc: Market/Trader, button: second}
    as: gossip
  - give: {item: CopperCoin, count: 50}
  - talk: {npc: Market/Trader, buy: Market/Token, count: 2}
    as: sale
  - assert:
      - greeting.buttons == ['Shop', 'Gossip'] and greeting.shop is none
      - gossip.text == 'Nothing new.' and carried('Market/Token') == 3
      - carried('CopperCoin') == 50 - 2 * (sale.shop | one).price
  - despawn: Market/Trader

  - assert: "'Market/Puddles' not in biomes and 'OverworldHeight' in biomes"
  - weather: rain
  - assert: "'Market/Puddles' in biomes"

  - say: hello
  - say: /me waves
  - assert: "'hello' in chat and 'Tester waves' in chat and events('chat') | length >= 2"

  - spawn: {npc: Brawl/Post, at: [~-2, ~-1]}
  - fight: {npc: Brawl/Post, item: CopperShortsword}
    until: events('npc_killed') | length == 1
  - spawn: {npc: Brawl/Post, at: [~-2, ~-1]}
  - fight: Brawl/Post
    as: won
  - assert: won.killed == 1 and won.hits > 0 and count(npc='Brawl/Post') == 0

  - equip: {item: Glitchwood/BarkCharm, slot: Glitchwood/CharmSlot}
  - set_player: {life: 50}
  - hurt: 10
    as: hit
  - assert: hit.damage == 9 and player.defense == 2
  - assert: events('player_hurt', player='Tester') | length == 1
  - reenter
  - assert: carried('Market/Token') == 3 and saved('Market/Visits').count == 2
  - die
  - assert: player.dead and events('player_died') | length == 1
  - press: Jump
    refused: is dead
