"""Embedding through a real scheduler and two worker processes, on the loopback interface."""

import os
import socket
from types import SimpleNamespace

import dask
import distributed
import numpy as np
import psutil
import pytest
from made_media import save_pictures
from wsdg.embedding import embed
from wsdg.embedding.cache import Cache
from wsdg.embedding.encoder import Encoder
from wsdg.sources import load_source


def start_cluster(workers, **options):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        **options,
    )


def test_same_features_as_a_local_run_even_if_a_worker_is_killed(tmp_path, tiny, monkeypatch):
    folder = save_pictures(tmp_path / "in", 96)
    (folder / "b/7.png").write_text("<html>")
    source = load_source(folder)
    local = embed(source, tiny).source

    def check(cache):
        result = embed(source, tiny, cache=tmp_path / cache, scheduler=cluster.scheduler_address)
        assert (result.n_embedded, result.source.ids) == (95, local.ids)
        assert result.source.skipped == local.skipped
        np.testing.assert_allclose(result.source.features, local.features, atol=1e-5)

    put, in_flight, killed = Cache.put, [], []

    def put_and_kill_a_busy_worker(cache, entries):
        put(cache, entries)
        in_flight.append(sum(len(worker.processing) for worker in scheduled.values()))
        busy = [address for address, worker in scheduled.items() if worker.processing]
        if len(in_flight) >= 3 and busy and not killed:
            killed.append(busy[0])
            psutil.Process(pids[busy[0]]).kill()

    with start_cluster(2) as cluster, cluster.get_client() as client:
        pids, scheduled = client.run(os.getpid), cluster.scheduler.workers
        assert len(set(pids.values()) - {os.getpid()}) == 2
        check("whole")
        monkeypatch.setattr(Cache, "put", put_and_kill_a_busy_worker)
        check("killed")
        assert killed and killed[0] not in scheduled
        assert max(in_flight) <= 4


def test_file_that_dask_gives_up_on_is_found_and_skipped(tmp_path, tiny, monkeypatch):
    source = load_source(save_pictures(tmp_path / "in", 40))
    run = Encoder.embed

    def fatal(encoder, files):
        if any(file.path.name == "13.png" for file in files):
            raise distributed.KilledWorker("task", SimpleNamespace(address="worker"), 3)
        return run(encoder, files)

    monkeypatch.setattr(Encoder, "embed", fatal)
    with start_cluster(1, processes=False, protocol="tcp") as cluster:
        result = embed(source, tiny, scheduler=cluster.scheduler_address).source
    assert len(result) == 39
    assert result.skipped == [("b/13.png", "workers died again and again while embedding it")]


def test_scheduler_that_does_not_answer(tmp_path, tiny):
    source = load_source(save_pictures(tmp_path / "in", 1))
    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(ValueError, match="Cannot reach the Dask scheduler"):
            embed(source, tiny, scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")


@pytest.mark.parametrize("fault", ["killed", "no memory", "over its limit"])
def test_workers_without_memory_for_the_encoder_stop_the_run(tmp_path, tiny, monkeypatch, fault):
    source, tries = load_source(save_pictures(tmp_path / "in", 40)), []

    def load(record, streams):
        tries.append(record)
        if fault == "killed":
            raise distributed.KilledWorker("task", SimpleNamespace(address="worker"), 3)
        if fault == "no memory":
            raise MemoryError
        distributed.get_worker().memory_manager.memory_limit = 10**6

    monkeypatch.setattr("wsdg.embedding.cluster.kept_encoder", load)
    with (
        dask.config.set({"distributed.worker.memory.monitor-interval": "1h"}),
        start_cluster(1, processes=False, protocol="tcp") as cluster,
        pytest.raises(ValueError, match="memory.*--memory-limit"),
    ):
        embed(source, tiny, scheduler=cluster.scheduler_address)
    assert len(tries) == 1
