"""cuBLAS, for shapes.R."""
import csv
from pathlib import Path

from harness import load_cuda_torch, make_random_matrix, measure_case

if load_cuda_torch():
    for row in csv.DictReader(Path(__file__).with_suffix(".csv").read_text().splitlines()):
        dtype, form, m, n, k = row["type"], row["form"], *(int(row[extent]) for extent in "mnk")
        is_transposed = form in ("crossprod", "symmetric")
        a = make_random_matrix(k, m, dtype).T if is_transposed else make_random_matrix(m, k, dtype)
        if form == "symmetric":
            b = a.T
        elif form == "tcrossprod":
            b = make_random_matrix(n, k, dtype).T
        else:
            b = make_random_matrix(k, n, dtype)
        measure_case(f"{dtype} {form}, {m} x {n} x {k}", "cuBLAS", lambda: b.T @ a.T)
