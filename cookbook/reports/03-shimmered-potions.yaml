name: Shimmer keeps a third of a potion's ingredients
description: https://github.com/tModLoader/tModLoader/issues/3991
steps:
  - launch: {mode: singleplayer, world: blank}
  - arena
  - settile: {area: [~19, ~-3, 1, 3], tile: Stone}
  - settile: {area: [~26, ~-3, 1, 3], tile: Stone}
  - liquid: {kind: shimmer, area: [~20, ~-3, 6, 3]}
  - give: {item: IronskinPotion, count: 300}
  - drop: {item: IronskinPotion, count: 300, at: [~22, ~-5]}
  - wait_until: count(item='Daybloom') > 0
  - assert: rate_is(find(item='Daybloom') | sum(attribute='stack'), 300, 2 / 3)
