"""The manifests: their sidecar is run, and a real API server judges them."""

import contextlib
import json
import re
import secrets
import ssl
import subprocess
import urllib.error
import urllib.request

import pytest
import yaml
from dockerfile import read_stages, under

from support import ROOT, collidectl, program, wait_for
from support.languages import need, run, user_environment

OBJECTS = {
    manifest["kind"]: manifest
    for file in (ROOT / "deploy/kubernetes").glob("*.yaml")
    for manifest in yaml.safe_load_all(file.read_text())
}
PODS = {
    "StatefulSet": OBJECTS["StatefulSet"]["spec"]["template"]["spec"],
    "Fleet": OBJECTS["Fleet"]["spec"]["template"]["spec"]["template"]["spec"],
}


def fetch(url, body=None, headers=None, tls=None):
    """The status and text of a reply from a server on loopback, or None if there is none yet."""
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls)
    request = urllib.request.Request(url, body and json.dumps(body).encode(), headers or {})
    try:
        with urllib.request.build_opener(*handlers).open(request, timeout=60) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read().decode()
    except OSError:
        return None, ""


@pytest.mark.parametrize("kind", PODS)
def test_the_sidecar_passes_its_probes_and_the_relay_drains_the_game(
    kind, short_folder, background, free_port
):
    (sidecar, relay), (game,) = PODS[kind]["initContainers"], PODS[kind]["containers"]
    assert sidecar["restartPolicy"] == relay["restartPolicy"] == "Always"
    (declared,), port = sidecar["ports"], free_port()

    def environment(container, image):
        mounted = [mount["mountPath"] for mount in container["volumeMounts"]]
        values = image | {entry["name"]: entry["value"] for entry in container["env"]}
        for name, value in values.items():
            if "/" in value:
                assert any(path in value for path in mounted), f"{name} is on no volume"
            values[name] = under(
                short_folder, value.replace(f":{declared['containerPort']}", f":{port}")
            )
        return user_environment() | values

    for path in ("run/collided", "var/lib/collided", "srv/scratch"):
        (short_folder / path).mkdir(parents=True)
    image = read_stages()["collided"].env
    daemon = background(program("collided"), env=environment(sidecar, image))
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        get = sidecar[probe]["httpGet"]
        assert get["port"] == declared["name"]
        url = f"http://127.0.0.1:{port}{get['path']}"
        wait_for(lambda url=url: daemon.poll() is not None or fetch(url)[0] == 200, probe)
    assert daemon.poll() is None

    archive = short_folder / "archive"
    name, *arguments = relay["command"]
    assert int(arguments[-1]) < PODS[kind]["terminationGracePeriodSeconds"]
    secret = {"COLLIDE_ARCHIVE": str(archive)}
    relaying = background(program(name), *arguments, env=environment(relay, image) | secret)
    wait_for(archive.exists, "the relay")
    for op in ("open", "step", "finish"):
        collidectl("call", json.dumps({"op": op, "world": "arena"}), env=environment(game, {}))
    relaying.terminate()
    assert relaying.wait(60) == 0 and list(archive.glob("*/*.db"))


@pytest.mark.parametrize("kind", PODS)
def test_the_sidecars_have_no_token_and_no_volume_that_evicts_the_pod(kind):
    volumes = {volume["name"]: volume for volume in PODS[kind]["volumes"]}
    for sidecar in PODS[kind]["initContainers"]:
        mounted = {mount["mountPath"]: mount["name"] for mount in sidecar["volumeMounts"]}
        if PODS[kind].get("automountServiceAccountToken", True):
            assert "emptyDir" in volumes[mounted["/var/run/secrets/kubernetes.io/serviceaccount"]]
        variables = read_stages()["collided"].env | {e["name"]: e["value"] for e in sidecar["env"]}
        temporary = volumes.get(mounted[variables["TMPDIR"]], {})
        assert "sizeLimit" not in temporary.get("emptyDir", {})


@pytest.mark.parametrize("kind", PODS)
def test_prometheus_scrapes_the_daemon_under_the_job_that_the_alerts_name(kind, tmp_path):
    need("promtool", "the scrape configuration")
    folder = ROOT / "deploy/prometheus"
    (job,) = yaml.safe_load((folder / "scrape.yaml").read_text())["scrape_configs"]
    # Debian builds Prometheus without its discovery of Kubernetes pods.
    assert job.pop("kubernetes_sd_configs") == [{"role": "pod"}]
    (tmp_path / "rest.yaml").write_text(yaml.dump({"scrape_configs": [job]}))
    run("promtool", "check", "config", "--syntax-only", tmp_path / "rest.yaml")
    assert set(re.findall(r'job="(.*?)"', (folder / "alerts.yaml").read_text())) == {
        job["job_name"]
    }
    keep, prefix, kept = job["relabel_configs"][0], "__meta_kubernetes_pod_", []
    for container in PODS[kind]["initContainers"] + PODS[kind]["containers"]:
        for port in container.get("ports", []):
            found = {"container_name": container["name"], "container_port_name": port["name"]}
            found["phase"] = "Running"
            labels = ";".join(found[name.removeprefix(prefix)] for name in keep["source_labels"])
            kept += [port["containerPort"]] * bool(re.fullmatch(keep["regex"], labels))
    assert kept == [7422]


@pytest.fixture
def create(tmp_path, background, free_port):
    """Offers an object to a private API server, and gives the status and text of the answer."""
    need("kube-apiserver", "the Kubernetes manifests' schema")
    store, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    port, token = free_port(), secrets.token_hex()
    (tmp_path / "tokens").write_text(f"{token},test,1,system:masters\n")
    run("openssl", "genrsa", "-out", tmp_path / "key")
    quiet = {
        "cwd": tmp_path,
        "stderr": subprocess.DEVNULL,
        "env": {"PATH": user_environment()["PATH"]},
    }
    background(
        *("etcd", f"--listen-client-urls={store}", f"--advertise-client-urls={store}"),
        *(f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"),
        f"--initial-cluster=default={peer}",
        **quiet,
    )
    background(
        *("kube-apiserver", f"--etcd-servers={store}", f"--secure-port={port}", "--cert-dir=."),
        *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--token-auth-file=tokens"),
        *("--service-account-key-file=key", "--service-account-signing-key-file=key"),
        *("--service-account-issuer=test", "--disable-admission-plugins=ServiceAccount"),
        "--endpoint-reconciler-type=none",
        **quiet,
    )
    server = f"https://127.0.0.1:{port}"
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def ask(path, body=None):
        with contextlib.suppress(OSError):  # until it has written its certificate
            tls = ssl.create_default_context(cafile=tmp_path / "apiserver.crt")
            return fetch(server + path, body, headers, tls)
        return None, ""

    wait_for(lambda: ask("/readyz")[0] == 200, "the API server")
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    assert ask("/api/v1/namespaces", {"metadata": {"name": "games", "labels": labels}})[0] == 201

    def offer(manifest):
        api = "/api/v1" if manifest["apiVersion"] == "v1" else f"/apis/{manifest['apiVersion']}"
        kinds = f"{manifest['kind'].lower()}s"
        return ask(f"{api}/namespaces/games/{kinds}?fieldValidation=Strict&dryRun=All", manifest)

    return offer


def pod(spec):
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "game"}, "spec": spec}


def test_an_api_server_accepts_them(create):
    claims = [
        {"name": claim["metadata"]["name"], "persistentVolumeClaim": {"claimName": "claim"}}
        for claim in OBJECTS["StatefulSet"]["spec"]["volumeClaimTemplates"]
    ]
    stateful = PODS["StatefulSet"] | {"volumes": PODS["StatefulSet"]["volumes"] + claims}
    for manifest in (OBJECTS["Service"], OBJECTS["StatefulSet"], pod(stateful), pod(PODS["Fleet"])):
        status, text = create(manifest)
        assert status == 201, text
    assert "unknown field" in create(pod(PODS["Fleet"] | {"volums": []}))[1]
    assert "PodSecurity" in create(pod(PODS["Fleet"] | {"securityContext": {}}))[1]


def test_the_fleet_names_its_own_parts():
    fleet = OBJECTS["Fleet"]
    assert OBJECTS["FleetAutoscaler"]["spec"]["fleetName"] == fleet["metadata"]["name"]
    assert fleet["spec"]["template"]["spec"]["container"] == PODS["Fleet"]["containers"][0]["name"]
