mods: [Rehearsal]
steps:
  - launch: server
  - arena
  - speed: 16
  - time: dusk
  - spawn: Zombie,3
  - spawn: BlueSlime,10
  - set: {guide: "{{ find(npc='Guide') | one }}"}
  - wait: 600 ticks
  - name: nothing happens by itself, and a mod's hooks run on the Guide
    assert:
      - events('npc_hit') | length == 0 and events('projectile_spawned') | length == 0
      - count(item='all') == 0 and not world.raining and world.holiday == 'none'
      - (find(npc='Guide') | one).life == 250
      - (find(npc='Guide') | one).tile.x == guide.tile.x
      - saved('Rehearsal/State').guide_updates >= 600

  # A town NPC that the recipe spawns fights.
  - spawn: Guide
  - spawn: Zombie
  - wait_until: events('npc_hit') | length > 0
  - kill: Guide
  - reset
  - speed: 16
  - set: {last: "{{ events | last }}"}
  - spawn: Zombie,3
  - wait: 300 ticks
  - name: the Guide that a reset brings back is as quiet
    assert: count(npc='Guide') == 1 and events('npc_hit', since=last) | length == 0

  - set_world: {active_town_npcs: true, random_events: true, holiday: halloween}
  - time: dusk
  - spawn: Zombie,3
  - wait_until: events('npc_hit', since=last) | length > 0
  - wait_until: events('projectile_spawned', name='FallingStarSpawner') | length > 0
    timeout: 1m
  - assert: world.holiday == 'halloween'
  - reset
  - assert: world.holiday == 'none' and not world.random_events and not world.active_town_npcs
