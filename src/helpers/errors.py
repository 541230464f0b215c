"""Exceptions that mean "your input needs attention", as opposed to a bug."""


class InputError(Exception):
    """A setting, folder, image or weights file is wrong. The message names it and says why."""


class Unreadable(InputError):
    """Images cannot be read. `problems` gives the reason for each path."""

    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        named = [f"{path}: {why}" for path, why in sorted(self.problems.items())[:20]]
        return "\n  ".join([f"Cannot read {len(self.problems)} of the images:", *named])
