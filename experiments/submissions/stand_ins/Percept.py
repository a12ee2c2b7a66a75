"""The percept of Holder's simulator."""

_SENSES = "stench", "breeze", "glitter", "bump", "scream"


class Percept:
    stench = breeze = glitter = bump = scream = False

    def set_percept(self, *senses: bool) -> None:
        vars(self).update(zip(_SENSES, senses, strict=True))

    def __str__(self) -> str:
        senses = ",".join(f"{name.title()}={getattr(self, name)}" for name in _SENSES)
        return f"[{senses}]"
