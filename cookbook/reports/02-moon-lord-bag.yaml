name: A Moon Lord bag gives two weapons
description: https://github.com/tModLoader/tModLoader/issues/3815
vars:
  weapons: [Meowmere, Terrarian, StarWrath, SDMG, Celeb2, LastPrism, LunarFlareBook, RainbowCrystalStaff, MoonlordTurretStaff]
steps:
  - launch: {mode: singleplayer, world: blank}
  - give: MoonLordBossBag
  - open: MoonLordBossBag
    as: bag
  - set: {found: 0}
  - for_each: "{{ weapons }}"
    steps:
      - set: {found: "{{ found + bag.drops | where(name=item) | length }}"}
  - assert: found == 2
