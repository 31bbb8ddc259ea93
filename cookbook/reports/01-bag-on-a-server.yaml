name: A treasure bag opened on a server gives its loot
description: https://github.com/tModLoader/tModLoader/issues/2753
steps:
  - launch: {mode: multiplayer, world: blank}
  - arena
  - give: KingSlimeBossBag
  - open: KingSlimeBossBag
  - assert: carried('KingSlimeBossBag') == 0
  - wait_until: carried('RoyalGel') == 1
    timeout: 5s
