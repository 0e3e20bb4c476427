"""A GTP program that only passes: `fake_engine.py BEHAVIOUR [DEAD STONES...]`."""

import subprocess
import sys
import time

behaviour, *dead = sys.argv[1:]
for line in sys.stdin:
    command, reply = line.split()[0], "= "
    if command == "genmove":
        if behaviour in ("crash", "hang"):
            subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)", *dead])
            time.sleep(300) if behaviour == "hang" else sys.exit(1)
        reply += {"illegal": "Z99\x1b", "resign": "RESIGN"}.get(behaviour, "PASS")
    elif command == "final_status_list":
        reply = "? unknown command" if behaviour == "mute" else "= " + "\n".join(dead)
    print(f"{reply}\r\n", flush=True)
    if command == "quit":
        break
