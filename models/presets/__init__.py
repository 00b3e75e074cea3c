"""Presets: each a backbone, its settings and its fitted weights."""
