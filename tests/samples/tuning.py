"""Fitted values of the default preset, for tests of the methods alone."""

from models.presets.preset import DEFAULT_PRESET

CLASS_TEST = DEFAULT_PRESET.tuning["classes"]["class_test"]
