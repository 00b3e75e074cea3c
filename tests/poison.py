"""Files that do to a worker what a decoder's bug would. Workers import this, so it imports little."""

import os
import time
from pathlib import PosixPath


class Crashing(PosixPath):
    def open(self, *_):
        os.kill(os.getpid(), 9)


class Hanging(PosixPath):
    def open(self, *_):
        time.sleep(600)
