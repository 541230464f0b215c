"""The one exception that means "your input needs attention", as opposed to a bug."""


class InputError(Exception):
    """A setting, folder, image or weights file is wrong. The message names it and says why."""
