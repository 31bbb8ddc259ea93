name: A modded attack deals its damage and costs its energy
game: sts2
fallback: sim
vars: {card: EMBER_SLASH, damage: 9, status: KINDLED}
steps:
  # For your own card: a copy of the save folder, taken in a fight whose first hand holds it.
  - launch: {save: saves/attack}
  - set: {energy: "{{ player.energy }}", enemy: "{{ combat.enemies[0] }}"}
  - play: {card: "{{ card }}", target: "{{ enemy.entity_id }}"}
  - wait_until: >-
      combat.enemies[0].current_hp + combat.enemies[0].block
      == enemy.current_hp + enemy.block - damage
    timeout: 5s
  - assert:
      - player.energy == energy - 1
      - combat.pile_details.exhaust_pile | where(id=card) | length == 1
      - player.status | where(id=status) | length == 1
  - exec: {action: play_card, index: 99}
    refused: invalid_input
  - assert: player.energy == energy - 1
  - end_turn
  - assert:
      - player_turn and combat.round == 2
      - player.status | where(id=status) | length == 0
