"""The verbs that the simulator serves."""

from . import faults, mutations, pictures, playing, reads, session, talk
from .verb import Verb


def published(*, extended: bool, managed: bool) -> dict[str, Verb]:
    verbs = [*reads.VERBS, *pictures.VERBS, *mutations.VERBS, *talk.VERBS, *faults.VERBS]
    verbs += [*session.VERBS, *playing.VERBS] if extended else []
    verbs += session.MANAGED_VERBS if managed else []
    return {verb.name: verb for verb in verbs}
