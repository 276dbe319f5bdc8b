import queue
import threading
import weakref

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


def test_a_finished_item_is_let_go_before_the_next_comes():
    worker, item, freed = NewestWins(lambda _: None, "test"), threading.Event(), threading.Event()
    weakref.finalize(item, freed.set)
    worker.offer(item)
    del item
    assert freed.wait(5)
    worker.stop()
