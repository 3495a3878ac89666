"""deploy/ and `perch pod` on a real Kubernetes. pods.yaml has the users' rights and the pods."""

import contextlib
import os
import signal
from pathlib import Path

import pytest
from harness import PERCH, ROOT, STAGE, finish, perch, private_home, run, started
from recordings import assert_split, facts, share, stacks, steps

from cluster import HERE, Cluster

PROGRAM = "/usr/bin/perch"


@pytest.fixture(scope="module")
def cluster():
    (STAGE / "cluster").mkdir()
    with Cluster(STAGE / "cluster") as cluster:
        cluster.start()
        cluster.kubectl("apply", "--kustomize", ROOT / "deploy")
        cluster.kubectl("apply", "--filename", HERE / "pods.yaml")
        cluster.wait_until(lambda: len(running(cluster, "--all-namespaces")) == 4)
        yield cluster


def running(cluster, scope):
    """The names of the pods whose container runs."""
    pods = cluster.kubectl("get", "pods", scope, "--output=json").json["items"]
    return [
        pod["metadata"]["name"]
        for pod in pods
        if any("running" in each["state"] for each in pod["status"].get("containerStatuses", []))
    ]


@pytest.fixture(scope="module")
def web(cluster):
    return running(cluster, "--namespace=shop")


@pytest.fixture(scope="module")
def agent(cluster):
    return running(cluster, "--namespace=perch-system")[0]


def pod(cluster, *arguments, user="alice", **options):
    return perch("pod", "--kubeconfig", cluster.kubeconfig(user), *arguments, **options)


def recorders(cluster):
    """How many recordings the node is making."""
    command = (
        "exec",
        "--namespace=bank",
        "vault",
        "--",
        "pgrep",
        "-cf",
        f"^{PROGRAM} agent --record",
    )
    return int(cluster.kubectl(*command, status=None).stdout)


@contextlib.contextmanager
def recording(cluster, *arguments):
    """Yields a client once its agents have begun to sample."""
    command = "pod", "--kubeconfig", cluster.kubeconfig("alice"), "-n", "shop", "--duration=10m"
    with started(PERCH, *command, *arguments, env=private_home()) as client:
        assert b"cpu-clock" in client.stderr.readline()
        yield client


def test_a_user_profiles_a_pod_of_her_namespace(cluster, web):
    for seconds in 25, 60, 180:  # until chance cannot move a share by 5 points
        pod(cluster, web[0], "-n", "shop", "-F", 499, "--duration", seconds, timeout=600)
        if facts()["samples"] >= 1500:
            break
    assert_split(0.05)
    assert facts()["complete_share"] > 0.9 and facts()["unknown_share"] < 0.05
    assert list(steps()) == ["cpu-clock"], "the DaemonSet's capabilities did not suffice"
    assert {stack[0] for stack in stacks()} == {"stacks"}
    assert {label["key"]: label["value"] for label in facts()["labels"]} == {
        "namespace": "shop",
        "pod": web[0],
        "container": "app",
        "node": "node-1",
    }


def test_she_is_refused_a_pod_of_another_namespace(cluster):
    refusal = pod(cluster, "vault", "-n", "bank", status=2).stderr
    assert "denied: alice may not create pods/profile in namespace bank" in refusal
    assert not Path("perf.data").exists()


def request(target="shop/web/app", duration="1000ms", frequency="99"):
    return [PROGRAM, "agent", "--record", target, "--duration", duration, "--freq", frequency]


@pytest.mark.parametrize(
    "command",
    [
        ["sh"],
        [PROGRAM, "--version"],
        [PROGRAM, "record", "-a", "-o", "-"],
        [PROGRAM, "agent"],
        ["/usr/bin/other", *request()[1:]],
        [*request(), "--record", "bank/vault/app"],
        [*request()[:6], "--record", "bank/vault/app"],
        request(target="shop/../bank/vault/app"),
        request(target="shop/web/app\nbank/vault/app"),
        request(duration="--record=bank/vault/app"),
        request(frequency="99 --cgroup=/"),
    ],
    ids=" ".join,
)
def test_she_can_run_nothing_else_in_the_agent(cluster, agent, command):
    result = cluster.kubectl(
        "exec", "-nperch-system", agent, "--", *command, user="alice", status=1
    )
    assert "the perch agent runs nothing but" in result.stderr and not result.stdout


def test_the_pinned_command_itself_reaches_the_agent(cluster, agent):
    words = "exec", "-nperch-system", agent, "--", *request()
    assert "has no container shop/web/app" in cluster.kubectl(*words, user="alice", status=2).stderr


@pytest.mark.parametrize(
    "words", [["attach"], ["debug", "--image=localhost/workload:test"], ["delete", "pod"]]
)
def test_she_has_no_other_way_into_the_agent(cluster, agent, words):
    result = cluster.kubectl(*words, agent, "-nperch-system", user="alice", status=1)
    assert "forbidden" in result.stderr


def test_a_user_who_may_not_reach_the_agents_is_told_so(cluster, web):
    assert "perch-client" in pod(cluster, web[0], "-n", "shop", user="outsider", status=2).stderr


def test_the_plugin_merges_a_deployment(cluster, web):
    Path("kubectl-perch").symlink_to(PERCH)
    env = {**private_home(), "KUBECONFIG": str(cluster.kubeconfig("alice"))}
    command = "PATH=$PWD:$PATH exec kubectl perch deploy/web --context in-shop -F 499 --duration 5s"
    run("sh", "-c", command, env=env)
    rows = perch("report", "--json", "--sort=pod").json["tables"][0]["rows"]
    assert sorted(row["pod"] for row in rows) == web
    assert all(share(stacks("--label", f"pod={name}"), "split") > 0.8 for name in web)


def test_an_idle_pod_is_called_idle(cluster):
    assert "is idle" in pod(cluster, "vault", "-nbank", "--duration=1s", user="admin").stderr


def test_a_full_node_is_busy_until_its_clients_stop_or_vanish(cluster, web):
    with recording(cluster, web[0]) as patient, recording(cluster, web[1], "-o", "lost") as doomed:
        assert "is busy" in pod(cluster, web[0], "-n", "shop", status=2).stderr

        kubectl = Path(f"/proc/{doomed.pid}/task/{doomed.pid}/children").read_text()
        os.kill(int(kubectl), signal.SIGKILL)
        cluster.wait_until(lambda: recorders(cluster) == 1)

        patient.send_signal(signal.SIGINT)
        finish(patient)
    assert share(stacks(), "split") > 0.5 and not facts()["cut_short"]


def test_pods_that_do_not_run_get_their_own_messages(cluster):
    nowhere = '--overrides={"spec": {"nodeSelector": {"no": "such"}}}'
    cluster.kubectl("run", "homeless", "-nshop", "--image=localhost/workload:test", nowhere)
    assert "not running: it is Pending" in pod(cluster, "homeless", "-nshop", status=2).stderr
    assert "no pod absent in namespace shop" in pod(cluster, "absent", "-nshop", status=2).stderr
