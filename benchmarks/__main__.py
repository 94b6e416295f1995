"""The whole suite, or one part: `python -m benchmarks [--avx2] [NAME [ARGUMENT...]]`.

Each part runs in a process of its own, so that none inherits another's memory or threads.
`--avx2` keeps every library to the instructions that an ordinary laptop has.
"""

import os
import subprocess
import sys

from benchmarks.timing import AVX2_ONLY

SUITE = {
    "indexing": [],
    "growth": [],
    "cores": [],
    "cluster": [],
    "search": [],
    "recall": [],
    "asking": [],
    "asking_quickly": [],
    "asking_speed": ["100000"],
    "extractors": ["speed"],
    "duplicates": [],
    "duplicates_keeper": [],
    "duplicates_speed": [],
    "sources": [],
    "review": [],
    "series": [],
    "words": ["speed"],
    "names": ["speed"],
    "audit": [],
    "som": [],
    "mosaic": [],
    "filling": [],
    "first_visit": [],
    "server_memory": [],
    "scale": [],
    "browser": [],
    "http_clients": [],
}

words = [word for word in sys.argv[1:] if word != "--avx2"]
if "--avx2" in sys.argv:
    os.environ.update(AVX2_ONLY)
if words and words[0] not in SUITE:
    sys.exit(f"No benchmark is called {words[0]}; choose from {', '.join(SUITE)}.")
subprocess.run([sys.executable, "-m", "benchmarks.timing"], check=True)
for name in words[:1] or SUITE:
    print(f"\n== {name}", flush=True)
    arguments = words[1:] or SUITE[name]
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)
