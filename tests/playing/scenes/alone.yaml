mods: [Rehearsal]
steps:
  - launch: server
  # A boss that is killed or removed has not left, nor have its parts.
  - spawn: Rehearsal/Quitter
  - kill: Rehearsal/Quitter
  - wait: 5 ticks
  - assert: count(npc='Rehearsal/Limb') == 0 and count(npc='Rehearsal/Quitter') == 0
  - spawn: Rehearsal/Quitter
  - despawn: Rehearsal/Quitter
  - wait: 5 ticks
  - assert: count(npc='all') == 2
  # What a mod spawns stays too.
  - command: rehearse summon 50
  - wait: 5 ticks
  - assert: count(npc='KingSlime') == 1
  - despawn: KingSlime
  - spawn: Rehearsal/Mayfly
  - spawn: Rehearsal/Flier
  - spawn: Rehearsal/Quitter
  - command: rehearse leave
  - wait: 5 ticks
  - name: other NPCs can still be checked
    assert: count(npc='Rehearsal/Mayfly') == 0 and count(npc='Guide') == 1
  - despawn: all
  - assert: count(npc='all') == 2
