"""Run functions on several gloo ranks, which stay up between calls."""

import multiprocessing
import tempfile
import traceback
import warnings
from datetime import timedelta
from functools import cache

import torch
import torch.distributed as dist
from filelock import FileLock
from torch.distributed.device_mesh import init_device_mesh

from torchlemma.runtime.backends import cpp


@cache
def mesh(*shape):
    return init_device_mesh("cpu", shape)


def _serve(rank, count, folder, pipe):
    torch.set_num_threads(1)
    warnings.simplefilter("error", UserWarning)
    # All ranks want a kernel at the same moment. In turn, all but the first find it in the cache.
    cpp.build = FileLock(f"{folder}/compiling")(cpp.build)
    options = {"rank": rank, "world_size": count, "timeout": timedelta(seconds=200)}
    dist.init_process_group("gloo", f"file://{folder}/store", **options)
    while job := pipe.recv():
        try:
            pipe.send((True, job[0](*job[1:])))
        except BaseException:
            pipe.send((False, traceback.format_exc()))
    dist.destroy_process_group()


class Ranks:
    def __init__(self, count):
        self.count, self.processes = count, []

    def _start(self):
        context, self.folder = multiprocessing.get_context("spawn"), tempfile.TemporaryDirectory()
        self.pipes, ends = zip(*(context.Pipe() for _ in range(self.count)), strict=True)
        for rank, end in enumerate(ends):
            arguments = (rank, self.count, self.folder.name, end)
            self.processes.append(context.Process(target=_serve, args=arguments, daemon=True))
            self.processes[-1].start()

    def __call__(self, function, *arguments):
        """Each rank's result. If one fails, the next call gets new ranks."""
        if not self.processes:
            self._start()
        for pipe in self.pipes:
            pipe.send((function, *arguments))
        answers = [pipe.recv() if pipe.poll(240) else (False, "it hangs") for pipe in self.pipes]
        if failures := [f"rank {k}: {text}" for k, (ok, text) in enumerate(answers) if not ok]:
            self.close()
            raise AssertionError("\n".join(failures[:2]))
        return [result for _, result in answers]

    def close(self):
        for process in self.processes:
            process.kill()
            process.join()
        if self.processes:
            self.folder.cleanup()
        self.processes = []
