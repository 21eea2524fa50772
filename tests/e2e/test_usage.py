"""GET /usage. The arithmetic is tested in tests/unit/test_usage.c."""
import concurrent.futures

from fake_sensors import MIB, sound_card, write_tree
from fake_tenants import Pod, TenantTest, gpu_id
from machine import eventually


def card(bus, *uses):
    """Its power reads 71.5 W, and its counter goes up by 200 J a second."""
    return sound_card(bus, TotalEnergyConsumption=[0, 200], ProcessUtilization=uses,
                      UtilizationRates=[sum(percent for _, percent in uses), 0],
                      ComputeRunningProcesses_v3=[[pid, pid * MIB] for pid, _ in uses])


class Usage(TenantTest):
    def wait_for(self, daemon, query, condition):
        return eventually(
            lambda: next(filter(condition, daemon.get(f"/usage?{query}")["usage"]), 0))

    def test_an_epilog_gets_its_own_jobs_whole_account(self):
        for pid, job in [(40, 77), (41, 77), (42, 7)]:
            self.add_job_process(pid, job)
        fake = self.add_nvml(card(1), card(2))
        daemon = self.watch_tenants()
        self.assertHas(daemon.get("/usage"), enabled=True, total=0, dropped=0, usage=[])
        fake.set(cards=[card(1, (40, 60)), card(2, (41, 0))])
        self.wait_for(daemon, "slurm_job=77", lambda job: job["seconds"] > 3)
        self.assertTrue(daemon.get("/usage?slurm_job=77&wait=0.05")["usage"][0]["active"])
        with concurrent.futures.ThreadPoolExecutor() as pool:
            epilog = pool.submit(daemon.get, "/usage?slurm_job=77&wait=30")
            fake.set(cards=[card(1), card(2)])
            job, = epilog.result()["usage"]
        self.assertHas(job, kind="slurm_job", tenant="77", user="root", active=False, complete=True)
        busy, idle = sorted(job["cards"], key=lambda entry: entry["device"])
        self.assertHas(busy, device="pci-0000-01-00-0", uuid=gpu_id(1)[4:], idle_seconds=0,
                       mean_utilization_ratio=0.6, peak_memory_bytes=40 * MIB, shared_seconds=0,
                       divided_by={"whole": busy["seconds"]})
        self.assertHas(idle, idle_seconds=idle["seconds"], mean_utilization_ratio=0)
        self.assertAlmostEqual(job["card_seconds"], busy["seconds"] + idle["seconds"], 2)
        self.assertAlmostEqual(job["energy_joules"] / job["card_seconds"], 200, delta=50)
        fake.set(cards=[card(1, (42, 10)), card(2)])
        self.wait_for(daemon, "slurm_job=7", lambda entry: entry["seconds"] > 0.2)
        self.assertEqual(daemon.get("/usage?slurm_job=77")["usage"], [job])

    def test_filters_a_shared_card_and_a_pause(self):
        pod = Pod("train")
        self.start_pod(pod)
        self.add_process(40, cgroup=pod.cgroup(), uid=4000000123)
        self.add_process(41)
        fake = self.add_nvml(card(1), card(2, (41, 5)))
        daemon = self.watch_tenants()
        self.reading(daemon)
        write_tree(self.job_dir, {"1": "9"})
        fake.set(cards=[card(1, (40, 75), (41, 25)), card(2)])
        entry = self.wait_for(daemon, "pod=train", lambda entry: entry["seconds"] > 0.3)
        used, = entry["cards"]
        self.assertHas(used, shared_seconds=used["seconds"], mean_utilization_ratio=0.75,
                       divided_by={"utilization": used["seconds"]})
        self.assertTrue(entry["complete"])
        self.assertFalse(self.wait_for(daemon, "user=root", lambda user: user["kind"] == "user")
                         ["complete"])  # it was there first
        for query, names in [("namespace=team", {"team/train"}), ("pod=train&namespace=x", set()),
                             ("user=4000000123", {"team/train"}), ("slurm_job=", set()),
                             ("device=pci-0000-01-00-0", {"team/train", "root"}),
                             ("", {"team/train", "root", "9"})]:
            self.assertEqual({entry["tenant"] for entry in daemon.get(f"/usage?{query}")["usage"]},
                             names, query)
        page = daemon.get("/usage?limit=1")
        self.assertEqual((page["total"], len(page["usage"])), (3, 1))
        for query in ("limit=0", "limit=1001", "wait=soon", "job=9", "device=nothing"):
            self.assertRefused(daemon.request("GET", f"/usage?{query}"), 400, query.split("=")[0])

        daemon.request("POST", "/sensors/pause", {"seconds": 600})
        self.assertHas(daemon.get("/usage?pod=train")["usage"][0], active=False, complete=False)
        daemon.request("POST", "/sensors/pause", {"seconds": 0})
        self.assertFalse(self.wait_for(daemon, "pod=train", lambda pod: pod["active"])["complete"])

    def test_work_that_we_may_not_see_is_not_charged_to_those_whom_we_see(self):
        self.add_pci("0000:03:00.0", "0x1002", "amdgpu",
                     {"gpu_busy_percent": 90, "drm/renderD128/dev": ""})
        self.add_process(
            40, descriptors=[("renderD128", "drm-client-id:\t1\ndrm-engine-gfx:\t5 ns")])
        daemon = self.watch_tenants()  # with no process 1 in sight, as under hidepid
        self.reading(daemon, lambda entry: entry["divided_by"] == "utilization")
        self.assertHas(self.tenants(daemon, "root", "unknown")["root"], share_ratio=0)
        self.assertHas(self.wait_for(daemon, "user=root", lambda user: user["seconds"]),
                       energy_joules=None)

    def test_it_says_when_it_is_switched_off(self):
        self.add_nvml(card(1, (40, 50)))
        self.assertEqual(self.watch().get("/usage"),
                         {"enabled": False, "since": None, "total": 0, "dropped": 0, "usage": []})
