"""Forking each local job from a process that has already imported the libraries.

Most jobs take less time than those imports. Run with the arguments STEP JOB LOG OUTPUT..., this
module hands the step to that process if the run has one, and otherwise does it in its own.
"""

import atexit
import json
import os
import runpy
import socket
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
lazy import gc
lazy import select
lazy import shutil
lazy import signal
lazy import subprocess
lazy import tempfile
lazy import traceback

from saga import torchrun

_ADDRESS = "SAGA_WARM_SOCKET"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
_PRELOADED = (
    "saga.study.workflow.steps.score",
    "saga.study.workflow.steps.figure",
    "saga.study.workflow.steps.render",
    "saga.model",
    "saga.forecasters.neural.plus.forecaster",
    "saga.forecasters.neural.published.forecaster",
)
_STREAMS = [0, 1, 2]


def start() -> None:
    """Start the warm process, which ends with this one. Elsewhere than Linux, forks are unsafe."""
    if sys.platform != "linux":
        return
    folder = tempfile.mkdtemp(prefix="saga-")  # only its owner can reach the socket
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:  # a path may be too long
        listener.bind(address := f"{folder}/socket")
        listener.listen()
        process = subprocess.Popen(
            [sys.executable, "-c", f"import {__name__} as w; w.serve({listener.fileno()})"],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | _ONE_THREAD,
        )
        atexit.register(process.communicate)
        os.environ[_ADDRESS] = address


def serve(descriptor: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # an interrupt ends the clients, and so the jobs
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for module in _PRELOADED:
        import_module(module)
    gc.freeze()
    with socket.socket(fileno=descriptor) as listener:
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            with listener.accept()[0] as client:
                if not os.fork():
                    listener.close()
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    _work_for(client)
    os._exit(0)


def _work_for(client: socket.socket) -> None:
    """Take on the client's streams, folder and environment, and live no longer than it does."""
    status = 1
    try:
        for given, own in zip(socket.recv_fds(client, 1, len(_STREAMS))[1], _STREAMS, strict=True):
            os.dup2(given, own)
        arguments, folder, environment = json.loads(client.makefile().readline())
        os.chdir(folder)
        os.environ.update(environment)
        threading.Thread(target=lambda: client.recv(1) or os._exit(1), daemon=True).start()
        _run(*arguments)
        status = 0
    except SystemExit as error:
        status = int(bool(error.code))
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            client.sendall(bytes([status]))
        os._exit(status)


def _run(step: str, *arguments: str) -> None:
    sys.argv[1:], module = arguments, f"saga.study.workflow.steps.{step}"
    sys.modules.pop(module, None)
    runpy.run_module(module, run_name="__main__")


def _main() -> None:
    alone = os.environ.get("OMP_NUM_THREADS") == "1" and torchrun.processes() == 1
    if not (alone and _ADDRESS in os.environ):
        return _run(*sys.argv[1:])
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(os.environ[_ADDRESS])
        socket.send_fds(server, [b"\0"], _STREAMS)
        request = json.dumps([sys.argv[1:], str(Path.cwd()), dict(os.environ)])
        server.sendall(f"{request}\n".encode())
        status = server.recv(1)
    sys.exit(status[0] if status else "error: the job was killed, perhaps for want of memory")


if __name__ == "__main__":
    _main()
