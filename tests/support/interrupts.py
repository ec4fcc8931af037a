"""Ctrl-C, as a user would press it."""

import os
import signal
import threading
from contextlib import contextmanager


@contextmanager
def ctrl_c_after(seconds):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(seconds, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
