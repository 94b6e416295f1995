"""What tests must do differently on Windows."""

import ctypes
import os
import signal
import subprocess
import sys
import tempfile

import pytest

WINDOWS = sys.platform == "win32"
KILLED = 1 if WINDOWS else -signal.SIGKILL
"""The status of a process after `Popen.kill`."""

_NEAREST_ON_WINDOWS = str.maketrans('\n\x1b\udce9\udcff"<>|*?:', "\x85\x9béÿ'()!+¿;")
_PRESS_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""


def _can_link():
    """Windows wants a privilege for it, and Wine reports success without making a link."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            os.symlink("target", link := os.path.join(folder, "link"))
        except OSError:
            return False
        return os.path.islink(link)


CAN_LINK = _can_link()
needs_links = pytest.mark.skipif(not CAN_LINK, reason="this system makes no symbolic links")
needs_pipes = pytest.mark.skipif(WINDOWS, reason="Windows has no named pipes among its files")


def allowed(name):
    """An odd file name, with other odd characters for those that Windows forbids."""
    return name.translate(_NEAREST_ON_WINDOWS) if WINDOWS else name


def with_file_sizes_up_to(size):
    """Options for `subprocess` that imitate a full disk."""
    resource = pytest.importorskip("resource", reason="Windows cannot limit the size of files")
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        "env": os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},  # a cut .pyc breaks later runs
    }


def start_as_in_a_terminal(arguments, **options):
    """A process for `press_ctrl_c`. It may have inherited that Ctrl-C is ignored; undo that."""
    if WINDOWS:
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
        return subprocess.Popen(arguments, creationflags=subprocess.CREATE_NO_WINDOW, **options)
    return subprocess.Popen(
        arguments,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )


def press_ctrl_c(process):
    """It reaches the process and all its children."""
    if WINDOWS:
        command = [sys.executable, "-S", "-c", _PRESS_CTRL_C, str(process.pid)]
        subprocess.run(command, input=b"", capture_output=True, check=True)
    else:
        os.killpg(process.pid, signal.SIGINT)
