"""A fight. Cards are drawn in the deck's order, so that every run is the same."""

from collections import Counter
from collections.abc import Callable

from .content import Json, Refusal, indexed, named
from .run import Effect, Run, Screen, action, pick

_ENERGY, _HAND, _POTION_DAMAGE = 3, 5, 20
_ENEMY_TURN_SECONDS = 0.2


class GameOver(Screen):
    kind = section = "overlay"

    def view(self) -> Json:
        return {
            "screenType": "NGameOverScreen",
            "message": "The simulated run is lost.",
            "manualInterventionRequired": False,
            "isTerminal": True,
            "terminalReason": "game_over",
        }


class Fight(Screen):
    kind, section = "monster", "combat"

    def __init__(self, run: Run, after: Callable[[Run], Screen]) -> None:
        super().__init__(run)
        self._after = after
        self.enemies = [{"max": enemy["hp"], "attack": 0} | enemy for enemy in run.enemies]
        self.draw = list(run.deck)
        self.hand: list[str] = []
        self.discard: list[str] = []
        self.exhaust: list[str] = []
        self.round = 0
        self._begin_turn()

    def _begin_turn(self) -> None:
        self.round += 1
        self.side, self.energy, self.block = "player", _ENERGY, 0
        self.status: list[str] = []
        if len(self.draw) < _HAND:
            self.draw, self.discard = self.draw + self.discard, []
        self.hand, self.draw = self.draw[:_HAND], self.draw[_HAND:]

    def _by_id(self) -> dict[str, Json]:
        """Ids are counted among the living."""
        seen: Counter[str] = Counter()
        found = {}
        for enemy in self.enemies:
            found[f"{enemy['id']}_{seen[enemy['id']]}"] = enemy
            seen[enemy["id"]] += 1
        return found

    def is_stable(self) -> bool:
        return bool(self.enemies and (self.side == "enemy" or self.hand))

    def player(self) -> Json:
        status = [named(id) | {"amount": 1, "category": "Buff"} for id in self.status]
        energy = {"energy": self.energy, "maxEnergy": _ENERGY, "stars": 0}
        return energy | {"block": self.block, "status": status}

    def view(self) -> Json:
        piles = {"draw": self.draw, "discard": self.discard, "exhaust": self.exhaust}
        return {
            "roomType": "monster",
            "round": self.round,
            "side": self.side,
            "piles": {name: len(pile) for name, pile in piles.items()},
            "pileDetails": {
                f"{name}Pile": [self.run.card(id) | {"isUpgraded": False} for id in pile]
                for name, pile in piles.items()
            },
            "hand": self._hand(),
            "enemies": [_enemy(id, enemy) for id, enemy in self._by_id().items()],
            "availableActions": self._available(),
        }

    def _hand(self) -> list[Json]:
        rows = []
        for id in self.hand:
            card = self.run.cards[id]
            rows.append(
                self.run.card(id)
                | {"targetType": "AnyEnemy" if card.damage else "Self"}
                | {"canPlay": card.cost <= self.energy, "isUpgraded": False}
                | {"legalTargets": list(self._by_id()) if card.damage else ["self"]}
            )
        return indexed(rows)

    def _available(self) -> list[Json]:
        def row(kind: str, source: Json | None, targets: list[str], **fields: int) -> Json:
            told = source and {
                **{f"source{key.title()}": source[key] for key in ("id", "title", "description")},
                "targetType": source.get("targetType", "AnyEnemy"),
            }
            needs = {"requiresTarget": targets not in ([], ["self"]), "targetOptions": targets}
            return {"actionType": kind, **fields, **(told or {}), **needs} | _PLAIN

        if self.side != "player":
            return []
        cards = [
            row("play_card", c, c["legalTargets"], cardIndex=c["index"], energyCost=int(c["cost"]))
            for c in self._hand()
            if c["canPlay"]
        ]
        potions = [
            row("use_potion", named(id), list(self._by_id()), potionSlot=slot)
            for slot, id in enumerate(self.run.potions)
            if id
        ]
        return [*cards, *potions, row("end_turn", None, [])]

    def actions(self) -> list[Json]:
        rows = []
        for each in self._available():
            index = each.get("cardIndex", each.get("potionSlot"))
            row = action(each["actionType"], each.get("sourceTitle", ""), index)
            row["parameters"] += [{"name": "target", "value": "required"}] * each["requiresTarget"]
            rows.append(row | {"targetOptions": each["targetOptions"]})
        return rows

    def do_play_card(self, parameters: Json) -> Effect:
        self._require_turn()
        index, id = pick(list(enumerate(self.hand)), parameters, "card_index")
        view, card = self.run.card(id), self.run.cards[id]
        guards = {"card_id": "id", "id": "id", "title": "title", "cost": "cost"}
        for guard, field in guards.items():
            if str(parameters.get(f"expected_{guard}", view[field])) != view[field]:
                raise Refusal("execution_error", f"Card {index} has the {field} {view[field]}.")
        if card.cost > self.energy:
            raise Refusal("illegal_action", f"With {self.energy} energy, {id} cannot be played.")
        enemy = self._target(parameters) if card.damage else None

        def effect() -> None:
            if id not in self.hand or card.cost > self.energy:
                return
            self.hand.pop(index if self.hand[index : index + 1] == [id] else self.hand.index(id))
            self.energy -= card.cost
            self.block += card.block
            self.status += [card.status] if card.status else []
            (self.exhaust if card.exhausts else self.discard).append(id)
            if enemy:
                self._hit(enemy, card.damage)

        return effect

    def do_use_potion(self, parameters: Json) -> Effect:
        self._require_turn()
        discard, enemy = self.do_discard_potion(parameters), self._target(parameters)

        def effect() -> None:
            discard()
            self._hit(enemy, _POTION_DAMAGE)

        return effect

    def do_end_turn(self, parameters: Json) -> Effect:
        self._require_turn()

        def effect() -> None:
            if self.side == "player":
                self.side, self.discard, self.hand = "enemy", self.discard + self.hand, []
                self.run.frames.later(_ENEMY_TURN_SECONDS, self._enemies_act)

        return effect

    def _enemies_act(self) -> None:
        damage = max(0, sum(enemy["attack"] for enemy in self.enemies) - self.block)
        self.run.hp = max(0, self.run.hp - damage)
        if self.run.hp:
            self._begin_turn()
        else:
            self.run.show(GameOver(self.run))

    def _require_turn(self) -> None:
        if self.side != "player":
            raise Refusal("state_changed", "The fight is not in player play phase.")

    def _target(self, parameters: Json) -> Json:
        wanted = str(parameters.get("target", parameters.get("entity_id"))).upper()
        if not (enemy := self._by_id().get(wanted)):
            raise Refusal("invalid_target", f"Name a target: {', '.join(self._by_id())}.")
        return enemy

    def _hit(self, enemy: Json, damage: int) -> None:
        enemy["hp"] -= damage
        self.enemies = [each for each in self.enemies if each["hp"] > 0]
        if not self.enemies:
            self.run.frames.later(0.1, lambda: self.run.show(self._after(self.run)))


_PLAIN: Json = {"isXCost": False, "tags": []}


def _enemy(entity_id: str, enemy: Json) -> Json:
    attack = enemy["attack"]
    intent = {"type": "Attack", "label": str(attack), "description": "It will attack."}
    return {
        "entityId": entity_id,
        "title": named(enemy["id"])["title"],
        "currentHp": enemy["hp"],
        "maxHp": enemy["max"],
        "block": 0,
        "isAlive": True,
        "status": [],
        "intents": [intent | {"isAttack": True, "expectedValue": attack}],
        "incomingDamage": attack,
    }
