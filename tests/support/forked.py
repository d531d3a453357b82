"""Commands as real processes that need not load SciPy and its kin again, which is most of what a short one costs.

They are forked from a server that has only imported those libraries. The package itself is imported afresh in each.
"""

import gc
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.reduction import DupFd

from joblib.externals import loky

CAN_FORK = sys.platform == "linux"
_LIBRARIES = ["pytest", "typer", "zmq.asyncio", "aiohttp.web", "jinja2", "matplotlib.figure", "mne.io"]
_LIBRARIES += ["scipy.signal", "scipy.io", "sklearn.cluster", "sklearn.covariance", "sklearn.frozen", "rich.table"]


class Threads(ThreadPoolExecutor):
    """In place of the trainer's process, which would load all the libraries once more."""

    def __init__(self, workers, **_):
        super().__init__(workers)

    def shutdown(self, wait, kill_workers):
        super().shutdown(wait, cancel_futures=True)


class _Descriptor(int):
    """An open file that goes along to the new process."""

    def __reduce__(self):
        return _detached, (DupFd(int(self)),)


def _detached(duplicate):
    return duplicate.detach()


def _run(arguments, folder, environment, outputs):
    gc.freeze()  # Collecting would copy every page of the server.
    for number, output in enumerate(outputs, 1):
        os.dup2(output, number)
        os.close(output)
    sys.stdout, sys.stderr = (os.fdopen(number, "w", encoding="utf-8", closefd=False) for number in (1, 2))
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
    loky.ProcessPoolExecutor = Threads
    sys.argv[1:] = arguments
    runpy.run_module("realtime_spd", run_name="__main__")


class Forked:
    """`python -m realtime_spd`, with as much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, cwd, env=os.environ, stdout=None, stderr=None):
        (context := multiprocessing.get_context("forkserver")).set_forkserver_preload(_LIBRARIES)
        self.args = [*map(str, arguments)]
        (self.stdout, output), (self.stderr, errors) = _ends(stdout), _ends(stderr)
        self._process = context.Process(target=_run, args=(self.args, cwd, dict(env), (output, errors)))
        self._process.start()
        self.pid, self.terminate, self.kill = self._process.pid, self._process.terminate, self._process.kill
        os.close(output)
        os.close(errors)

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def send_signal(self, number):
        os.kill(self.pid, number)

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def communicate(self, timeout=None):
        readers = ThreadPoolExecutor(2)
        texts = [readers.submit(_rest_of, pipe) for pipe in (self.stdout, self.stderr)]
        readers.shutdown(wait=False)
        self.wait(timeout)
        return [text.result(timeout) for text in texts]


def _ends(given):
    """What the test reads, and what the process writes to: a new pipe, unless a file or a descriptor is given."""
    if given is not None:
        return None, _Descriptor(os.dup(given if isinstance(given, int) else given.fileno()))
    reader, writer = os.pipe()
    return os.fdopen(reader, encoding="utf-8"), _Descriptor(writer)


def _rest_of(pipe):
    if pipe is None or pipe.closed:
        return None
    with pipe:
        return pipe.read()
