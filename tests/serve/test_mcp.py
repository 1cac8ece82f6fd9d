"""With the SDK's own client."""

import asyncio
import json
import os
import signal
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from tests.support.bench import conversation
from tests.support.live import contents, files_with, opened
from tests.support.manual import TUTORIAL, examples
from tests.support.serving import search, serving
from workbench import LiveMemory

QUICK = ("--set", "embedder=hash", "--set", "reranker=none")
NOISY = f"""{TUTORIAL}
import os
print("on import")

class Noisy(Recent):
    def learn(self, notes):
        print("on learning")
        os.write(1, b"from a library\\n")
        super().learn(notes)
"""


async def use_every_tool(client):
    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        return result.content[0].text if result.is_error else result.structured_content

    tools = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
    assert list(tools) == ["remember", "recall", "feedback", "forget"]
    assert tools["forget"].destructive_hint and tools["recall"].read_only_hint
    (leeks,) = (await call("remember", content="I sowed leeks.", speaker="Ana", time="2024-03-02"))[
        "memories"
    ]
    await call("remember", content="The bus was late.")
    (best,) = (await call("recall", query="What was sowed?", top_k=1))["memories"]
    assert (best["id"], best["content"]) == (leeks["id"], "Ana: I sowed leeks.")
    rated = [await call("feedback", ids=[best["id"]], outcome="worked") for _ in range(2)]
    assert [each["memories"][0]["tier"] for each in rated] == ["working", "history"]
    assert await call("forget", id=best["id"]) == {"deleted": [best["id"]]}
    assert "has no memory" in await call("forget", id=best["id"])
    assert "is blank" in await call("remember", content=" ")
    assert "worked" in await call("feedback", ids=[], outcome="fine")
    assert contents((await call("recall", query="What was sowed?"))["memories"]) == [
        "user: The bus was late."
    ]
    return await call("recall", query="bus", user_id="bo")


def with_client(server, **options):
    async def session():
        async with Client(server, **options) as client:
            return await use_every_tool(client)

    return asyncio.run(session())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_http(bench, mode):
    with serving(opened()) as http:
        assert with_client(str(http.base_url.join("/mcp")), mode=mode) == {"memories": []}
        found = http.post("/search", json=search(user_id="user")).json()["data"]
    assert contents(found) == ["user: The bus was late."]
    assert not files_with(bench.home, "leeks")


def test_a_call_without_a_user_reaches_the_only_conversation_of_the_run(bench):
    bench.run(
        "won",
        "--learn-only",
        dataset=bench.dataset(conversation("chatgpt", ["I keep bees."])),
        strategy="bm25",
    )

    async def recall(address):
        async with Client(address) as client:
            return (await client.call_tool("recall", {"query": "bees"})).structured_content["memories"]

    with serving(LiveMemory.from_run("won", "mine")) as http:
        assert contents(asyncio.run(recall(str(http.base_url.join("/mcp"))))) == ["Ana: I keep bees."]


def test_over_stdio_as_the_manual_configures_it(bench):
    (configured,) = json.loads(*examples("serving.md", "json"))["mcpServers"].values()
    arguments = [str(bench.home) if each.startswith("/") else each for each in configured["args"]]
    command = ["-m", "workbench", *arguments, *QUICK]
    server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
    assert "one user's memory" in with_client(server)
    with opened() as memory:
        assert memory.users() == ["ana"]


@pytest.mark.parametrize("ending", ["closed", "terminated"])
def test_stdout_has_nothing_but_the_protocol(bench, ending):
    (file := bench.home / "noisy.py").write_text(NOISY)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    requests = [("initialize", hello), ("tools/call", {"name": "remember", "arguments": {"content": "Hi"}})]
    command = [sys.executable, "-m", "workbench", "mcp", "notes", "-s", f"{file}:Noisy", *QUICK]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        for number, (method, params) in enumerate(requests):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            print(json.dumps(request), file=process.stdin, flush=True)
            assert not json.loads(process.stdout.readline())["result"].get("isError")
        if ending == "terminated":
            process.terminate()
            process.wait(60)
        out, err = process.communicate()
    assert (out, process.returncode) == ("", 0 if ending == "closed" else -signal.SIGTERM)
    assert all(words in err for words in ("on import", "on learning", "from a library"))
