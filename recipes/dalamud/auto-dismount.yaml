name: An auto-dismount plugin reacts once
description: Mount up near a striking dummy first, and don't have it targeted.
game: dalamud
fallback: sim
steps:
  # No tool can mount. Only the simulator has this stand-in for the person who does.
  - ipc: {call: Simulator.SetMounted, signature: Action_bool, value: true}
    if: tool('list_ipc_endpoints', plugin_name='Simulator').count > 0
  - launch
  - assume: condition.mounted and not condition.in_combat
  - ipc: {call: AutoDismount.SetEnabled, signature: Action_bool, value: true}
  - target: Striking Dummy
  - wait_until: events('target_change') | length > 0
    timeout: 5s
  - wait_until: events('mount_change', mounted=false, since=events('target_change') | first) | length > 0
    timeout: 5s
  - wait_until: pushed('autoDismount.result') | length > 0
    timeout: 5s
  - assert:
      - (pushed('autoDismount.result') | one).wasMounted
      - not condition.mounted
finally:
  - ipc: {call: AutoDismount.SetEnabled, signature: Action_bool, value: false}
