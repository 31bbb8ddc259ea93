name: Leaving a campfire doesn't set off Cough Drops
description: https://github.com/ProjectStarlight/StarlightRiver/issues/445
mods: [StarlightRiver]
steps:
  - launch: {mode: singleplayer, world: blank}
  - set_player: {god: true}
  - arena: {width: 300}
  - equip: StarlightRiver/CoughDrops
  - place: {tile: Campfire, at: [~4, ~-1]}
  - wait_until: has_buff('Campfire')
  - teleport: [~140, ~0]
  - wait_until: not has_buff('Campfire')
  - holds: not has_buff('StarlightRiver/CoughDropsBuff')
    for: 60 ticks
