"""The sandbox's presets, as `jsdl sandbox presets` describes them."""

from jsdl_lrms.testing.sandbox.presets import PRESETS

from .text import table


def page():
    return table(("Preset", "Habit"), [(f"`{name}`", preset.description) for name, preset in PRESETS.items()])
