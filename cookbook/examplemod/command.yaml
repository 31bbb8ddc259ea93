name: A chat command gives an item, and a world command moves the clock
mods: [ExampleMod]
steps:
  - launch: {mode: bot, world: blank}
  - say: /item Life_Crystal 3
  - wait_until: carried('LifeCrystal') == 3
  - command: item No_Such_Thing
    refused: Unknown item
  - time: noon
  - say: /addTime 43200
  - assert: not world.day
