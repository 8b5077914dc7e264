"""Runs a parvec command, and prints the time, busy cores and memory of each stage as JSON.

Memory is the process's own, without mapped files, which the system can drop at any time.
"""

import json
import logging
import re
import subprocess
import sys
import threading
import time
from pathlib import Path


class Recorder(logging.Handler):
    def __init__(self):
        super().__init__()
        self.running, self.stages = {}, {}

    def emit(self, record):
        if stage := getattr(record, "progress", None):
            self.note(stage.label, stage.finished)

    def note(self, label, finished):
        now = time.perf_counter(), time.process_time()
        start = self.running.setdefault(label, now)
        found = self.stages.setdefault(label, {"seconds": 0, "cpu": 0, "memory": 0})
        if finished:
            del self.running[label]
            found["seconds"] += now[0] - start[0]
            found["cpu"] += now[1] - start[1]

    def watch(self):
        while True:
            held = re.search(r"RssAnon:\s+(\d+)", Path("/proc/self/status").read_text())
            with self.lock:
                for stage in map(self.stages.get, self.running):
                    stage["memory"] = max(stage["memory"], 1024 * int(held[1]))
            time.sleep(0.02)


def measure(*arguments):
    command = [sys.executable, __file__, *map(str, arguments)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


if __name__ == "__main__":
    sys.path.pop(0)
    from parvec.cli.main import parvec, run

    recorder = Recorder()
    logging.getLogger("parvec").addHandler(recorder)
    recorder.note("All", finished=False)
    threading.Thread(target=recorder.watch, daemon=True).start()
    status = run(parvec, sys.argv[1:], "parvec")
    recorder.note("All", finished=True)
    print(json.dumps(recorder.stages))
    sys.exit(status)
