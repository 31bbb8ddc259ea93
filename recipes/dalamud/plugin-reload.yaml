name: A rebuilt plugin keeps its preset and still records hits
description: Stand beside a striking dummy, out of combat.
game: dalamud
fallback: sim
vars: {build: dev, fast_blade: 9}
steps:
  - launch: {events: {throttle_ms: 50}}
  - assume: not condition.in_combat
  - ipc: {call: MyPlugin.GetPreset, signature: Func_string}
    as: before
  - reload: MyPlugin
    as: loaded
    timeout: 20s
  - ipc: {call: MyPlugin.GetPreset, signature: Func_string}
    as: after
  - assert: loaded.build == build and after == before
  - target: Striking Dummy
    as: dummy
  - action: {action: "{{ fast_blade }}", target: "{{ dummy.game_object_id }}"}
    retry: 30
  - wait_until: events('combat_start') | length == 1
  - wait_until: pushed('myPlugin.hit', actionId=fast_blade) | length > 0
  - holds: pushed('myPlugin.error') | length == 0
    for: 3s
