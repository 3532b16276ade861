#!/usr/bin/env python3
"""Seconds from an agent's start to the first token of a real llama-server: cold, then on a second run.

usage: KODR=path/to/kodr first_token.py DIR      DIR is the folder that install.sh filled with node and pi
A relay notes when the first token arrives, so both agents are timed alike. Each figure is the median of three.
"""
import json, os, socket, statistics, subprocess, sys, tempfile, threading, time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.request import Request, urlopen

PEERS = Path(sys.argv[1]).resolve()
with socket.socket() as spare:
    spare.bind(("127.0.0.1", 0))
    PORT = spare.getsockname()[1]
arrivals: list[float] = []


class Relay(BaseHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body.pop("max_completion_tokens", None)
        request = json.dumps(body | {"max_tokens": 1}).encode()
        with urlopen(Request(f"http://127.0.0.1:{PORT}{self.path}", request, {"Content-Type": "application/json"})) as reply:
            reply.readline()
            arrivals.append(time.perf_counter())
            reply.read()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(b'data: {"choices":[{"index":0,"delta":{"content":"hi"},"finish_reason":"stop"}]}\n\ndata: [DONE]\n\n')


def cold_and_second(command: list[str], home: Path) -> list[float]:
    serve = Path(__file__).resolve().parents[2] / "live/serve"
    server = subprocess.Popen([serve, "llama", str(PORT)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while server.poll() is None and subprocess.run(["curl", "-fso", os.devnull, f"http://127.0.0.1:{PORT}/v1/models"]).returncode:
            time.sleep(0.2)
        env = dict(HOME=str(home), PATH=os.defpath, PI_OFFLINE="1", PI_SKIP_VERSION_CHECK="1", PI_TELEMETRY="0")
        seconds = []
        for prompt in ("say hi", "say hello"):
            arrivals.clear()
            started = time.perf_counter()
            subprocess.run([*command, prompt], cwd=home / "work", env=env, stdin=subprocess.DEVNULL, capture_output=True, check=True)
            seconds.append(arrivals[0] - started)
        return seconds
    finally:
        server.terminate()
        server.wait()


relay = HTTPServer(("127.0.0.1", 0), Relay)
threading.Thread(target=relay.serve_forever, daemon=True).start()
url = f"http://127.0.0.1:{relay.server_port}/v1"
commands = {
    "kodr": [os.path.abspath(os.environ["KODR"]), *f"run --provider generic --base-url {url} --model smol --context-window 4096 --yes".split()],
    "pi": [f"{PEERS}/node/bin/node", f"{PEERS}/pi/node_modules/.bin/pi", *"--provider live --model smol -p".split()],
}
with tempfile.TemporaryDirectory() as folder:
    home = Path(folder)
    (home / "work").mkdir()
    (home / ".pi/agent").mkdir(parents=True)
    provider = dict(baseUrl=url, api="openai-completions", apiKey="x", models=[dict(id="smol", contextWindow=200_000)])
    (home / ".pi/agent/models.json").write_text(json.dumps({"providers": {"live": provider}}))
    for name, command in commands.items():
        print(name, *(f"{statistics.median(runs):.2f}" for runs in zip(*(cold_and_second(command, home) for _ in range(3)))))
