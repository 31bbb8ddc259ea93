name: The texts are whole, and the tooltips have the mod's lines
mods: [ExampleMod]
steps:
  - launch: {mode: bot, world: blank}
  - assert: texts() | where(is_key=true) == [] and texts() | where(missing=true) == []
  - name: German lacks the sword, and shows English
    assert: >-
      (texts('de-DE') | where(key='Mods.ExampleMod.Items.ExampleSword.DisplayName') | one).missing
      and text('Mods.ExampleMod.Items.ExampleSword.DisplayName', 'de-DE') == 'Example Sword'
  - name: a text that refers to the game's is translated with it
    assert: "'Öffnen' in text('Mods.ExampleMod.Items.MinionBossBag.Tooltip', 'de-DE')"
  - assert: "'melee damage' in tooltip('ExampleMod/ExampleSword')"
  - assert: "'feeling just fine' in tooltip('ExampleMod/ExampleTooltipsItem')"
  - name: a line that the mod hides is not there
    assert: "'show in-game' not in tooltip('ExampleMod/ExampleTooltipsItem')"
