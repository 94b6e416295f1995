"""The whole suite, or the parts named: `python -m benchmarks [NAME...]`.

Each part runs in a process of its own, so that none inherits another's memory or threads.
"""

import subprocess
import sys

SUITE = {
    "indexing": [],
    "growth": [],
    "cluster": [],
    "search": [],
    "listing": [],
    "recall": [],
    "asking": [],
    "asking_speed": ["100000"],
    "extractors": ["speed"],
    "duplicates": [],
    "duplicates_keeper": [],
    "duplicates_speed": [],
    "sources": [],
    "answering": [],
    "review": [],
    "series": [],
    "words": ["speed"],
    "names": ["speed"],
    "audit": [],
    "som": [],
    "mosaic": [],
    "scale": [],
    "browser": [],
    "http_clients": [],
}

if unknown := set(sys.argv[1:]) - set(SUITE):
    sys.exit(f"No benchmark is called {min(unknown)}; choose from {', '.join(SUITE)}.")
for name in sys.argv[1:] or SUITE:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *SUITE[name]], check=True)
