"""Packs the server's own file of bodies in place of the module that, in a checkout, imports it."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Bodies(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        source = Path(self.root).parent / "app" / "schemas.py"
        if not Path(self.root, "PKG-INFO").exists():  # a source archive has it in place already
            build_data["force_include"][str(source)] = "lookalike_client/bodies.py"
