"""frameworks.py torch|cupy|numba|driver [LOOP SIZE COUNT]...: the loops of plain.c, as these libraries' users write them."""
import ctypes
import importlib
import json
import sys
import time
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy

THREADS, JOINED, CHECKED, WARM_UP = 4, 1024, 1 << 20, 4 << 20


class Torch:
    def __init__(self) -> None:
        self.torch = importlib.import_module("torch")
        self.finish = self.torch.cuda.synchronize

    def device(self, size: int) -> Any:
        return self.torch.full((size,), 7, dtype=self.torch.uint8, device="cuda")

    def host(self, size: int, pinned: bool) -> Any:
        return self.torch.empty(size, dtype=self.torch.uint8, pin_memory=pinned)

    def upload(self, device: Any, host: Any) -> None:
        device.copy_(host, non_blocking=True)

    def download(self, device: Any, host: Any = None) -> Any:
        return device.cpu() if host is None else host.copy_(device)

    def own_stream(self) -> Any:
        return self.torch.cuda.stream(self.torch.cuda.Stream())


class Cupy:
    def __init__(self) -> None:
        self.cupy = importlib.import_module("cupy")
        self.finish = self.cupy.cuda.runtime.deviceSynchronize

    def device(self, size: int) -> Any:
        return self.cupy.full(size, 7, numpy.uint8)

    def host(self, size: int, pinned: bool) -> Any:
        return numpy.frombuffer(self.cupy.cuda.alloc_pinned_memory(size), numpy.uint8, size) if pinned else numpy.empty(size, numpy.uint8)

    def upload(self, device: Any, host: Any) -> None:
        device.set(host)

    def download(self, device: Any, host: Any = None) -> Any:
        return device.get(out=host)

    def own_stream(self) -> Any:
        return self.cupy.cuda.Stream(non_blocking=True)


class Numba:
    """This has no pinned memory and no streams."""

    def __init__(self) -> None:
        self.cuda = importlib.import_module("numba.cuda")
        self.finish = self.cuda.synchronize

    def device(self, size: int) -> Any:
        return self.cuda.device_array(size, numpy.uint8)

    def host(self, size: int, pinned: bool) -> Any:
        assert not pinned
        return numpy.empty(size, numpy.uint8)

    def upload(self, device: Any, host: Any) -> None:
        device.copy_to_device(host)

    def download(self, device: Any, host: Any = None) -> Any:
        return device.copy_to_host(host)


@dataclass
class DeviceBytes:
    address: int
    size: int

    def __getitem__(self, part: slice) -> "DeviceBytes":
        return DeviceBytes(self.address + part.start, min(part.stop, self.size) - part.start)


class Driver:
    """This has no pinned memory and no streams."""

    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        context = ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.addressof(context), 0)
        self.call("cuCtxSetCurrent", context.value)

    def call(self, name: str, *arguments: int | None) -> None:
        if error := getattr(self.driver, name)(*map(ctypes.c_void_p, arguments)):
            raise RuntimeError(f"{name} failed with {error}")

    def finish(self) -> None:
        self.call("cuCtxSynchronize")

    def device(self, size: int) -> DeviceBytes:
        address = ctypes.c_uint64()
        self.call("cuMemAlloc_v2", ctypes.addressof(address), size)
        return DeviceBytes(address.value, size)

    def host(self, size: int, pinned: bool) -> Any:
        assert not pinned
        return numpy.empty(size, numpy.uint8)

    def upload(self, device: DeviceBytes, host: Any) -> None:
        self.call("cuMemcpyHtoD_v2", device.address, host.ctypes.data, device.size)

    def download(self, device: DeviceBytes, host: Any = None) -> Any:
        host = numpy.empty(device.size, numpy.uint8) if host is None else host
        self.call("cuMemcpyDtoH_v2", host.ctypes.data, device.address, device.size)
        return host


def time_loop(library: Any, loop: str, size: int, count: int) -> Any:
    """Returns its host buffer."""
    if loop == "rows-joined":
        size, count = size * JOINED, count // JOINED
    devices = [library.device(size) for _ in range(THREADS if loop == "threads" else 1)]
    began = time.perf_counter()
    host = library.host(size, pinned=loop.endswith(("pinned", "joined")))
    pinning_seconds = time.perf_counter() - began
    numpy.asarray(host)[:] = numpy.frombuffer(numpy.random.default_rng(1).bytes(size), numpy.uint8)
    arrived: list[Any] = []

    def round_trips(device: Any) -> Any:
        with library.own_stream():
            for _ in range(count):
                library.upload(device, host)
                device += 1
                back = library.download(device)
        return back

    def download() -> None:
        arrived[:] = [library.download(devices[0], None if loop == "download-fresh" else host)]

    step: Callable[[], None] = download if loop.startswith("download") else lambda: library.upload(devices[0], host)
    if loop.startswith("download"):  # so that a piece in the wrong place shows
        library.upload(devices[0], host)
    if isinstance(library, (Torch, Cupy)):
        devices[0] += 1  # loads the kernel
    library.finish()
    began = time.perf_counter()
    if loop == "threads":
        with ThreadPoolExecutor(THREADS) as pool:
            arrived.extend(pool.map(round_trips, devices))
    else:
        for _ in range(count):
            step()
    library.finish()
    seconds = time.perf_counter() - began
    piece = min(CHECKED, size // 2)  # of another size than the loop's, so that the trace tells them apart
    checksum = 0
    for part in arrived or [library.download(devices[0][at : at + piece]) for at in range(0, size, piece)]:
        checksum = zlib.crc32(numpy.asarray(part).data, checksum)
    print(json.dumps({"seconds": seconds + pinning_seconds, "copying_seconds": seconds, "checksum": checksum}))
    return host


def main() -> None:
    library: Any = {"torch": Torch, "cupy": Cupy, "numba": Numba, "driver": Driver}[sys.argv[1]]()
    library.upload(library.device(WARM_UP), library.host(WARM_UP, pinned=False))  # pays for whatever is set up once
    kept = []  # or the library's pool would hand one loop's pinned buffer to the next for nothing
    for loop, size, count in zip(sys.argv[2::3], sys.argv[3::3], sys.argv[4::3]):
        kept.append(time_loop(library, loop, int(size), int(count)))


if __name__ == "__main__":
    main()
