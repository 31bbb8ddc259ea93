mods: [Rehearsal]
allow_log_errors: [always boom]
steps:
  - launch: server
  - set: {before: "{{ saved('Rehearsal/State') }}"}
  - arena
  - place: {tile: Rehearsal/Plinth, at: [~20, ~-1]}
  - arena
  - name: what an arena removes was never dropped
    assert: events('item_dropped') | length == 0 and count(item='all') == 0

  - place: {tile: Rehearsal/Plinth, at: [~9, ~-1]}
  - assert:
      - saved('Rehearsal/State').placed_with == 'PlinthItem'
      - tile(['~10', '~-1']).entity.name == 'Rehearsal/PlinthEntity'
  - break: [~10, ~-1]
  - name: an entity that outlives its object shows at each of its tiles
    assert:
      - tile(['~10', '~-1']).empty and tile(['~10', '~-1']).entity is not none
      - tile(['~11', '~-1']).entity is none
  - place: {tile: Rehearsal/Plinth, at: [~14, ~-5]}
    refused: "`at` is its origin, which is column 1 of row 2"

  - settile: {area: [~10, ~-10, 3, 1], tile: Sand}
    refused: Sand falls
  - settile: {area: [~30, ~-2, 3, 2], tile: Sand}
  - assert: tiles([0, 0, 4200, 1200]).total == 5040000
  - assert: tiles(['~-40', '~-30', 80, 30]).Sand == 6

  - spawn: Rehearsal/Turtle
  - strike: Rehearsal/Turtle,20
    as: hit
  - assert: hit.damage == 0 and (find(npc='Rehearsal/Turtle') | one).invulnerable
  - command: rehearse open
  - strike: Rehearsal/Turtle,20
    as: hit
  - assert: hit.damage == 20 and not (find(npc='Rehearsal/Turtle') | one).invulnerable

  - command: rehearse settle
  - liquid: {kind: water, area: [~-30, ~-25, 40, 20]}
  - set: {used: "{{ saved('Rehearsal/State') }}"}
  - assert: used.sign != '' and used.room == 77 and used.home == 77 and used.queued > before.queued + 100
  - reset
  - set: {after: "{{ saved('Rehearsal/State') }}"}
  - assert:
      - after.sign == '' and after.room == before.room and after.home == before.home
      - after.queued < before.queued + 100

  - speed: 32
  - command: rehearse throw
  - wait: 100 ticks
  - name: the responder still answers
    speed: 1
    timeout: 10s
