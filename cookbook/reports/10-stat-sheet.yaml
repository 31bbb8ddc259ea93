name: The stat sheet opens without an exception
description: >-
  https://github.com/hocha113/CalamityEntropy/issues/190. An exception or a frozen game fails any
  scenario. Set `button` to the stat sheet's button in the first picture; the baseline proves that
  the sheet opened.
mods: [CalamityEntropy, InnoVault, Fargowiltas, CalamityMod, CalamityModMusic]
vars: {button: [590, 290]}
steps:
  - launch: {mode: singleplayer, settings: {window: [1280, 720], ui_scale: 1}}
  - set_world: {clock: false}
  - name: a later report of it, 199, says that a permanent boost must have been eaten
    give: AegisFruit
  - use: AegisFruit
  - press: Inventory
  - shot: full
  - click: {pixel: "{{ button }}"}
  - wait: 60 ticks
  - shot: {region: full, name: sheet, baseline: true}
