"""Makes a run stop itself just after its nth change to a file, however fast the machine is.

Every process of the run loads this as it starts. They count together, in the length of one file.
"""

import os
import signal
import sys
import threading

_CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir"}
_COUNTER = os.open(os.environ["STOP_COUNTER"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
_ONE_THREAD = threading.RLock()


def _stop(*_):
    sys.setprofile(None)
    run = os.getpgrp()  # the test made the run the leader of a new group
    if os.environ["STOP_HOW"] == "kill the parent":
        os.kill(run, signal.SIGKILL)
    else:
        os.killpg(run, signal.SIGINT if os.environ["STOP_HOW"] == "Ctrl-C" else signal.SIGKILL)


def _count(event, arguments):
    opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if not (opens_to_write or event in _CHANGES):
        return
    path = str(arguments[0])
    if os.environ["STOP_WATCHING"] not in path or "__pycache__" in path:
        return
    is_last_step = opens_to_write and path.endswith("manifest.json")
    with _ONE_THREAD:
        os.write(_COUNTER, b"$" if is_last_step else b".")
        number = os.lseek(_COUNTER, 0, os.SEEK_CUR)
    wanted = int(os.environ["STOP_AT"])
    # The number of changes varies a little, so the last step stops a run that has not got there.
    if number == wanted or (is_last_step and number < wanted):
        os.write(_COUNTER, b"!")
        sys.setprofile(_stop)  # at the next call, when a file that is being opened is still empty


sys.addaudithook(_count)
