import queue
import threading

from fusion_nodes.newest import NewestWins


def test_slow_work_gets_the_newest_item_and_counts_the_rest():
    taken, release = queue.Queue(), threading.Event()
    worker = NewestWins(lambda item: (taken.put(item), release.wait()), "test")
    worker.offer(0)
    assert taken.get(timeout=5) == 0
    for item in range(1, 100):
        worker.offer(item)
    release.set()
    assert taken.get(timeout=5) == 99
    worker.stop()
    assert worker.dropped == 98
    assert taken.empty()
