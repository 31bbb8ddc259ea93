name: The car is over twice as fast as walking
mods: [ExampleMod]
steps:
  - launch: {mode: bot, world: blank}
  - arena: {width: 400, height: 10}
  - give: ExampleMod/ExampleMountItem
  - use: ExampleMod/ExampleMountItem
  - assert: has_buff('ExampleMod/ExampleMountBuff')
  - press: Right
    steps:
      # A player walks 3 pixels a tick.
      - wait_until: player.velocity.x > 7
  - press: QuickMount
  - assert: not has_buff('ExampleMod/ExampleMountBuff')
