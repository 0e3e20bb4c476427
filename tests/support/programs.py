"""Watching other programs."""

import time

import psutil


def wait_until(condition):
    for _ in range(10_000):
        if condition():
            return
        time.sleep(0.02)
    raise TimeoutError


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def workers_of(process):
    return [child for child in process.children() if "LokyProcess" in " ".join(child.cmdline())]
