"""Random recipes whose verdict is known, from a model of what their steps do."""

SLIME = 1


def play(random, changes):
    """Changes, each followed by its check, and whether all the checks are true."""
    steps, slimes = [], 0
    wrong = random.randrange(changes) if random.random() < 0.3 else None
    for number in range(changes):
        kind, lie = random.choice(["spawn", "spawn", "time", "settile"]), number == wrong
        if kind == "spawn":
            count = random.randint(2, 25)
            slimes += count
            change = {"spawn": {"npc": SLIME, "count": count}}
            # The lie is the state before the change, which a stale answer would confirm.
            check = f"count(npc={SLIME}) == {slimes - count * lie}"
        elif kind == "time":
            day = random.random() < 0.5
            change = {"time": "noon" if day else "midnight"}
            check = "diag.day" if day != lie else "not diag.day"
        else:
            area = [2100 + 4 * number, 100, 3, 2]
            change = {"settile": {"area": area, "tile": 1}}
            check = f"tiles({area}).empty == {6 * lie}"
            if random.random() < 0.3:
                steps.append(change)
                change, check = {"cleartile": area}, f"tiles({area}).empty == {6 - 6 * lie}"
        # Only the step itself can then notice that the game did a part of it.
        unchecked = number and not lie and random.random() < 0.3
        steps += [change] if unchecked else [change, {"assert": check}]
    return steps, wrong is None
