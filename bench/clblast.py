"""CLBlast's square matrix multiplication on gpuR's device, through its C interface."""
import array
import ctypes
import random
from ctypes import byref, c_double, c_float, c_size_t, c_uint, c_uint64, c_void_p

from harness import DEVICE, measure_case, skip_peer

DEVICE_TYPE_ALL, DEVICE_NAME, COPY_HOST_PTR = 0xFFFFFFFF, 0x102B, 1 << 5
COLUMN_MAJOR, NO_TRANSPOSE = 102, 111


class DoubleComplex(ctypes.Structure):
    _fields_ = [("real", c_double), ("imaginary", c_double)]


# The routine, its scalar type, the array type code, and the number of components per element.
TYPES = {
    "float": ("CLBlastSgemm", c_float, "f", 1),
    "double": ("CLBlastDgemm", c_double, "d", 1),
    "dcomplex": ("CLBlastZgemm", DoubleComplex, "d", 2),
}


def list_handles(query, *arguments):
    handles, count = (c_void_p * 64)(), c_uint()
    query(*arguments, len(handles), handles, byref(count))
    return [c_void_p(handle) for handle in handles[: count.value]]


def find_device(opencl):
    for platform in list_handles(opencl.clGetPlatformIDs):
        for device in list_handles(opencl.clGetDeviceIDs, platform, c_uint64(DEVICE_TYPE_ALL)):
            name = ctypes.create_string_buffer(256)
            opencl.clGetDeviceInfo(device, DEVICE_NAME, c_size_t(len(name)), name, None)
            if name.value.decode().strip() == DEVICE:
                return device
    return None


def measure_products(cases):
    """Times each (case, type, n)."""
    try:
        opencl, clblast = ctypes.CDLL("libOpenCL.so.1"), ctypes.CDLL("libclblast.so.1")
    except OSError as error:
        return skip_peer(error)
    device = find_device(opencl)
    if device is None:
        return skip_peer(f"the OpenCL loader does not list the device {DEVICE}")
    for constructor in opencl.clCreateContext, opencl.clCreateCommandQueue, opencl.clCreateBuffer:
        constructor.restype = c_void_p
    context = c_void_p(opencl.clCreateContext(None, 1, byref(device), None, None, None))
    queue = c_void_p(opencl.clCreateCommandQueue(context, device, c_uint64(0), None))
    draws = [random.gauss(0, 1) for _ in range(100003)]

    for case, element_type, n in cases:
        routine, scalar, code, components = TYPES[element_type]
        count = n * n * components
        values = array.array(code, draws) * (count // len(draws) + 1)
        source = c_size_t(count * values.itemsize), c_void_p(values.buffer_info()[0])
        a, b, c = (
            c_void_p(opencl.clCreateBuffer(context, c_uint64(COPY_HOST_PTR), *source, None))
            for _ in range(3)
        )
        size, start = c_size_t(n), c_size_t(0)

        def call():
            status = getattr(clblast, routine)(
                COLUMN_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, size, size, size, scalar(1),
                a, start, size, b, start, size, scalar(0), c, start, size, byref(queue), None,
            )
            if status != 0:
                raise RuntimeError(f"{routine} returned status {status}")

        measure_case(case, "CLBlast", call, wait=lambda: opencl.clFinish(queue))
        for buffer in a, b, c:
            opencl.clReleaseMemObject(buffer)
