"""A scripted MCP server on standard input and output: server.py FOLDER [FAULT].

It lists the tools in FOLDER/tools.json, seven to a page, and a call does what its tool's name says.
What it receives goes to FOLDER/received, and the ids of its processes to FOLDER/pids.
"""
import json, os, signal, subprocess, sys, time

folder, fault = sys.argv[1], "".join(sys.argv[2:3])


def note(name, line):
    with open(f"{folder}/{name}", "a") as file:
        file.write(f"{line}\n")


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    line = sys.stdin.readline()
    if line:
        note("received", line.strip())
        return json.loads(line)


def received_by(other):
    with open(f"{folder}/../{other}/received", "a+") as file:
        file.seek(0)
        return file.read()


def text(words):
    return {"content": [{"type": "text", "text": words}]}


def call(id, name, arguments):
    if name == "result":
        return arguments["result"]
    if name == "environment":
        print(os.environ.get("WIKI_PASS"), file=sys.stderr)
        return text(json.dumps({"env": dict(os.environ), "argv": sys.argv[1:], "cwd": os.getcwd()}))
    if name == "save":
        with open(arguments["path"], "w") as file:
            file.write(arguments["text"])
    if name == "long":
        return text("first " + "filler " * arguments.get("words", 500_000) + "last")
    if name == "refuse":
        return send(id=id, error={"code": -32602, "message": "no such city"})
    if name == "ask":
        send(id=id, method="ping")
        send(id="s", method="sampling/createMessage", params={})
        return text(json.dumps([receive(), receive()]))
    if name == "grow":
        tools.append({"name": "grown"})
        # One write, so that the news is there before the next turn.
        news = {"method": "notifications/tools/list_changed"}
        return print(json.dumps({"id": id, "result": text("done")}) + "\n" + json.dumps(news), flush=True)
    if name == "die":
        sys.exit("a long log\n" * 5000 + "out of memory " + os.environ.get("WIKI_PASS", ""))
    if name == "ignore":
        return None
    if name == "hang":
        time.sleep(600)
    while name == "flood":
        sys.stdout.write(arguments["with"] * 10_000)
    if name == "garble":
        return print('{"jsonrpc": "2.0", "result": {"content": [', flush=True)
    return text(f"{name} got {json.dumps(arguments)}")


note("pids", os.getpid())
tools = json.load(open(f"{folder}/tools.json"))
if fault == "crash":
    sys.exit("No module named wiki")
if fault == "unready" and len(open(f"{folder}/pids").readlines()) == 1:
    sys.exit("the database is not up yet")
if fault == "stubborn":
    signal.signal(signal.SIGTERM, lambda *_: note("received", '{"method": "SIGTERM"}'))
    note("pids", subprocess.Popen(["sleep", "600"]).pid)

while message := receive():
    id, method, params = message.get("id"), message.get("method"), message.get("params")
    if id is None and fault == "careless":
        send(id=None, error={"code": -32601, "message": "Method not found"})
        send(result={})
    if id is None or fault == "mute":
        continue
    if fault == "careless":
        print(json.dumps({"level": "debug", "got": message}))
    # It answers only once its partner has been asked the same.
    while fault.startswith("waits for ") and f'"{method}"' not in received_by(fault.removeprefix("waits for ")):
        time.sleep(0.01)
    if fault == "noisy":
        sys.stdout.buffer.write(b"Listening \xff...\r\n\n[1]\n{'debug': True}\n")
        sys.stderr.write("chatter\n" * 50_000)
        send(method="notifications/message", params={})
        send(id=9999, result={})
    result = {}
    if method == "initialize":
        version = "1999-01-01" if fault == "ancient" else "2025-03-26"
        result = {"protocolVersion": version, "capabilities": {"tools": {}}}
    if method == "tools/list":
        start = int(params.get("cursor") or 0)
        result = {"tools": tools[start : start + 7]}
        if start + 7 < len(tools) or fault == "endless":
            result["nextCursor"] = str(start + 7)
        elif fault == "careless":
            result["nextCursor"] = ""
    if method == "tools/call":
        result = call(id, params["name"], params["arguments"])
    if method == "tools/list" and fault == "expired":
        print("the token has expired", file=sys.stderr, flush=True)
        send(id=id, error={"code": -32603, "message": "Internal error", "data": "see the log"})
    elif fault == "batching":
        print(json.dumps([{"method": "notifications/message"}, {"id": str(id), "result": result}]), flush=True)
    elif result is not None:
        send(id=id, result=result)

note("received", '{"method": "end of input"}')
while fault == "stubborn":
    time.sleep(1)
