"""PyTorch with pageable host memory, for transfer.R."""
from harness import load_cuda_torch, make_random_matrix, measure_case

if load_cuda_torch():
    for size, cols in ("512 MB", 8192), ("8 MB", 128):
        x = make_random_matrix(8192, cols)
        host = x.cpu()
        measure_case(f"upload, {size}", "PyTorch", host.cuda)
        measure_case(f"download, {size}", "PyTorch", x.cpu)
