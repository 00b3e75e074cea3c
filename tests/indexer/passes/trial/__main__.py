"""The command line, with the trial pass added to the registry."""

from indexer.passes.registry import PASSES
from tests.indexer.passes.trial import TrialPass

PASSES.append(TrialPass())

if __name__ == "__main__":
    from app.cli import main

    main()
