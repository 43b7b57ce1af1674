"""Spends processor time in Python, in native code and in Python called from that, on two threads."""

import ctypes
import os
import threading
import time

native = ctypes.CDLL("./native.so")


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(i * i for i in range(3000))  # the hot line


class Grid:
    def __init__(self):
        spin(0.1)

    def relax(self):
        native.crunch()


def called_back():
    spin(0.1)


def größe():
    os.write(1, b"done\n")  # the write


def background():
    spin(0.1)


def main():
    thread = threading.Thread(target=background)
    thread.start()
    thread.join()
    Grid().relax()
    native.call_back(ctypes.CFUNCTYPE(None)(called_back))
    return sorted([0], key=lambda _: größe())


main()
