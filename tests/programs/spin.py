"""Spends SECONDS in outer;inner."""

import sys
import time


def inner():
    total = 0
    for number in range(20000):
        total += number * number
    return total


def outer():
    while time.process_time() < float(sys.argv[1]):
        inner()


outer()
