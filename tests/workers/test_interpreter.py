import gc
import platform

import psutil
import pytest

from caselink.workers.interpreter import release_free_memory, without_collection


def test_collection_resumes_when_the_first_of_two_overlapping_batches_ends():
    first, second = without_collection(), without_collection()
    first.__enter__()
    second.__enter__()
    assert not gc.isenabled()
    first.__exit__(None, None, None)
    assert gc.isenabled()
    second.__exit__(None, None, None)
    assert gc.isenabled()


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only glibc is asked.")
def test_memory_that_a_batch_has_freed_goes_back_to_the_system():
    release_free_memory()
    batch = [bytearray(b"x") * 20_000 for _ in range(5_000)]
    kept = batch[::100]  # These stop the heap from simply shrinking.
    del batch
    before = psutil.Process().memory_info().rss
    release_free_memory()
    assert kept and before - psutil.Process().memory_info().rss > 50e6
