"""Real sets hidden among generated distractors: what a collection of that size costs, and how well it answers.

Run `fill` and `build` first. Each step is a process of its own, so that its memory is its own. Linux only.
"""
