"""The pass that encodes a collection again with other features."""
