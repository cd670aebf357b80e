"""The `sinew` command."""

import signal
import sys
from pathlib import Path

from . import _native


def main() -> int:
    # Python would only note Ctrl+C, and act on it after the command has finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return 0 if _native.command(["sinew", *sys.argv[1:]], _launcher()) else 1


def _launcher() -> Path:
    """The script that a generated Ninja or Make file has to run."""
    if __name__ != "__main__":
        return Path(sys.argv[0]).absolute()
    # Imported here, since it takes longer than a short command.
    from importlib import metadata

    scripts = [file for file in metadata.files("sinew3d") or [] if file.name in ("sinew", "sinew.exe")]
    return Path(scripts[0].locate()).resolve() if scripts else Path("sinew")


if __name__ == "__main__":
    sys.exit(main())
