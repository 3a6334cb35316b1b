"""Measure how often the worksheet's tests find the truth, and the CPU time for a class.

python tests/benchmarks/assignment.py SECRET [STUDENT_COUNT]
"""

import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from lsqrepro.cli.notebooks import read_notebook
from lsqrepro.resources import NOTEBOOKS

sys.path.append(str(Path(__file__).parents[1]))
from helpers import execute_cells

secret = sys.argv[1]
student_count = int(sys.argv[2]) if sys.argv[2:] else 60
students = [f"s{n}" for n in range(student_count)]
cells = read_notebook(NOTEBOOKS / "assignment" / "teacher.ipynb").cells
with tempfile.TemporaryDirectory() as out:
    start = time.process_time()
    execute_cells(cells, students=students, secret=secret, out=out)
    cpu_seconds = time.process_time() - start
    key = pd.read_csv(Path(out, "key.csv"))

forms = key.form.str.replace(r" (in|along) [ABC]$", "", regex=True)
print(pd.crosstab([key.truth, forms], key.diagnosis))
print(f"Correct diagnoses: {sum(key.diagnosis == key.truth)} of {student_count}")
print("With two or more classes:", sum(len(set(text.split())) > 1 for text in key.verdicts))
print("With a gain above zero:", key.gain_low.gt(0).groupby(key.truth).sum().to_dict())
print(f"CPU time: {cpu_seconds:.1f} s")
