name: A new world starts with no progress
description: https://github.com/JavidPack/BossChecklist/issues/83
mods: [Overgrowth]
vars: {bug: false}
steps:
  - launch: {mode: server, world: blank, configs: {Overgrowth/Bugs: {KeepsProgress: "{{ bug }}"}}}
  - spawn: Overgrowth/Thornback
  - kill: Overgrowth/Thornback
  - assert: saved('Overgrowth/Checklist').kills == 1
  - enter: {new: Second}
  - name: nothing was killed in this world
    assert: saved('Overgrowth/Checklist').kills == 0
