"""Uses threads, a child, a pipe, files, a timer's signal and compiled extensions."""
import concurrent.futures
import hashlib
import signal
import subprocess
import time
import zlib


def digest(number):
    return hashlib.sha256(zlib.compress(str(number).encode() * 50000)).hexdigest()


with concurrent.futures.ThreadPoolExecutor(3) as pool:
    print(list(pool.map(digest, range(12))))
with open("notes", "w") as notes:
    notes.write("b\na\n")
print(subprocess.run(["sort", "notes"], capture_output=True, check=True))
signal.signal(signal.SIGALRM, lambda *_: print("alarm"))
signal.setitimer(signal.ITIMER_REAL, 0.01)
time.sleep(0.05)
