# yaml-language-server: $schema=../schemas/recipe.schema.json
name: A player on a server
description: The bot needs the real dedicated server, but no client, so public CI can run this too.
tags: [real-game]
steps:
  - launch: {mode: bot, world: blank}
  - arena
  - time: midnight
  - teleport: spawn
  - equip: Shackle
  - assert: player.defense == 1
  - set_player: {god: true}
  - spawn: {npc: Zombie, at: [~2, ~-1]}
  - give: CopperShortsword
  - fight: {npc: Zombie, item: CopperShortsword}
  - give: {item: Torch, count: 5}
  - restart: {save: true}
  - assert: carried('Torch') == 5
