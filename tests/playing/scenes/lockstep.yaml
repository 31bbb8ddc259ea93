name: Lock-step
mods: [Flicker]
steps:
  - launch: {mode: bot, world: blank}
  - speed: max
  - name: the game was held from its start
    assert: world.tick == 4
  - name: reads take no time
    assert: [player.life > 0, diag.day, "count(npc='all') == 0", world.tick == 4]
  - wait: 1001 ticks
  - wait: 2.5s
  - assert: world.tick == 1155
  - name: one update follows each change
    repeat: 5
    steps:
      - time: noon
  - assert: world.tick == 1160
  - name: that update is the first of a wait
    command: flick
    as: before
  - wait: 500 ticks
  - command: flick
    as: after
  - name: each tick was a whole update, with the frame hook after it
    assert: "[before.lines, after.lines] == [['1160 0'], ['1660 0']]"

  - command: flick lit 700
  - set: {due: "{{ world.tick + 699 }}"}
  - wait_until: diag.lit
  - assert: world.tick == due
  - command: flick hardmode 700
  - wait_until: world.hardmode
  - assert: world.tick == due + 700
  - command: flick bunny 700
  - wait_until: count(npc='Bunny') == 1
  - assert: world.tick == due + 1400
  - command: flick bunny 700
  - wait_until: find(npc='Bunny') | length == 1 and find(npc='Bunny')[0].life > 0
  - assert: world.tick == due + 2100
  - command: flick event 700
  - wait_until: events('flickered') | length == 1
  - assert: world.tick == due + 2800
  - command: flick chat 700
  - wait_until: "'it flickered' in chat"
  - assert: world.tick == due + 3500
  - command: flick log 700
  - wait_until: log('it flickered') | length > 0
  - assert: world.tick == due + 4200
  - name: a read that only a later tick comes to is watched from then on
    command: flick lit 150
  - wait_until: world.tick > due + 4320 and diag.lit
  - assert: world.tick == due + 4350
  - wait: 1 tick
  - holds: not diag.lit
    for: 1m
  - assert: world.tick == due + 7951

  - name: no event is lost in a long wait
    command: flick events 5000
  - wait: 5000 ticks
  - assert: events('flickered') | length == 5001

  - set: {start: "{{ world.tick }}"}
  - name: input is held for as long as its steps last
    press: Right
    timeout: 20s
    steps:
      - wait: 1m
      - teleport: spawn
      - wait: 10 ticks
      - assert: player.velocity.x > 0
  - press: {keys: Left, for: 20 ticks}
  - assert: "'OverworldHeight' in biomes"
  - reset
  - reenter
  - name: the same number of ticks passes in every run
    assert: world.tick - start == 3656
  - restart
  - wait: 1s
  - assert: world.tick == 64

  - name: at a speed of 8, every eighth tick is read
    speed: 8
  - command: flick
  - holds: world.tick > 0
    for: 80 ticks
  - speed: 1
  - set: {start: "{{ world.tick }}"}
  - wait: 200ms
  - name: the world runs by itself again
    wait_until: world.tick > start
