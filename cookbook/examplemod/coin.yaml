name: A coin is picked up
description: On a bot this needs a client, since the mod counts each coin in its interface.
mods: [ExampleMod]
steps:
  - launch: {mode: bot, world: blank}
  - give: GoldCoin
  - drop: {item: GoldCoin, at: [~0, ~-3]}
  - wait_until: carried('GoldCoin') == 1
