"""Files that do to a worker what a decoder's bug would. Workers import this, so it imports little."""

import os
import time
from pathlib import Path


class Crashing(type(Path())):
    def open(self, *_):
        crash(self)


class Hanging(type(Path())):
    def open(self, *_):
        hang(self)


def hang(_):
    time.sleep(600)


def crash(_):
    os.kill(os.getpid(), 15)


def be_killed(_):
    os.kill(os.getpid(), 9)


def hoard(_):
    return len(bytes(4 << 30))
