import subprocess

import pandas as pd

SMALL = ["--neurons", 2400]


def call(*words, **options):
    """A program's standard output. Any failure is the test's."""
    done = subprocess.run([str(word) for word in words], capture_output=True, **options)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()[-4000:]
    return done.stdout.decode()


def read_csv(path):
    return pd.read_csv(path, float_precision="round_trip", keep_default_na=False)
