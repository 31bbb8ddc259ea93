ENGLISH = "en-US"  # MOVED
LANGUAGES = (
    ENGLISH,
    "de-DE",
    "it-IT",
    "fr-FR",
    "es-ES",
    "ru-RU",
    "zh-Hans",
    "pt-BR",
    "pl-PL",
)  # MOVED
KINDS = ("npc", "item", "projectile", "tile", "buff", "prefix", "wall", "other")  # MOVED
