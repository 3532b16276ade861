// @ts-check
// Drives `kodr acp` with the official SDK's client, and checks every line that kodr writes against the published
// schema. The SDK alone would not do: it only logs a bad update, and drops a bad field. acp.rs scripts the model.
//
// usage: node acp_client.mjs WORKSPACE KODR ARGUMENT...   (from a folder whose node_modules has the packages)
import * as acp from "@agentclientprotocol/sdk";
import { Ajv2020 } from "ajv/dist/2020.js";
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

const [cwd, program, ...args] = process.argv.slice(2);
const schemaFile = new URL("node_modules/@agentclientprotocol/sdk/schema/v1/schema.json", import.meta.url);
const schema = JSON.parse(readFileSync(schemaFile, "utf8"));
const validator = new Ajv2020({ strict: false, validateFormats: false }).addSchema(schema, "acp");

/** @type {Set<string>} The kinds of message that have been checked. */
const checked = new Set();
/** @type {Record<string, number>} From each cancel to its answer. */
const milliseconds = {};

/**
 * @param {string} reference
 * @param {unknown} value
 */
function assertValid(reference, value) {
  assert(validator.validate(reference, value), `${reference}: ${validator.errorsText()}\n${JSON.stringify(value)}`);
}

/**
 * The schema's top level lets any method have any parameters, so each message is also held to its method's own type.
 * @param {string} method
 * @param {"Request" | "Response" | "Notification"} role
 * @param {unknown} value
 */
function assertSuits(method, role, value) {
  const names = Object.keys(schema.$defs);
  const name = names.find((name) => name.endsWith(role) && schema.$defs[name]["x-method"] === method);
  assert(name, `the schema has no ${role} for ${method}`);
  assertValid(`acp#/$defs/${name}`, value);
  checked.add(method);
}

/**
 * @param {string} written All of kodr's output.
 * @param {string} read All of its input.
 */
function checkTranscript(written, read) {
  /** @type {(text: string) => any[]} */
  const messages = (text) => text.trimEnd().split("\n").map((line) => JSON.parse(line));
  const requests = messages(read).filter((message) => message.method && "id" in message);
  const unanswered = new Map(requests.map((request) => [request.id, request.method]));
  for (const message of messages(written)) {
    assertValid("acp", message);
    if (message.method) {
      assertSuits(message.method, "id" in message ? "Request" : "Notification", message.params);
      checked.add(message.params.update?.sessionUpdate ?? message.method);
      continue;
    }
    if (message.error) {
      assertValid("acp#/$defs/Error", message.error);
      checked.add("error");
    } else {
      assertSuits(unanswered.get(message.id), "Response", message.result);
    }
    assert(unanswered.delete(message.id), `a second answer to ${message.id}`);
  }
  assert.deepEqual([...unanswered], []);
}

/** @type {acp.SessionUpdate[]} */
let updates = [];
/** @type {acp.PermissionOptionKind[]} */
let choices = [];
/** @type {Map<string, string>} Text that is typed and not saved. */
const buffers = new Map();

/**
 * One life of the process.
 * @param {(agent: acp.ClientContext) => Promise<void>} scenario
 */
async function withKodr(scenario) {
  const kodr = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
  const [written, read] = /** @type {Uint8Array[][]} */ ([[], []]);
  kodr.stdout.on("data", (bytes) => written.push(bytes));
  const input = new Writable({
    write(bytes, _, done) {
      read.push(bytes);
      kodr.stdin.write(bytes, done);
    },
  });
  const output = /** @type {ReadableStream<Uint8Array>} */ (Readable.toWeb(kodr.stdout));
  const ended = once(kodr, "exit");
  updates = [];
  await acp
    .client({ name: "test" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", ({ params }) => {
      const kind = choices.shift();
      const option = params.options.find((option) => option.kind === kind);
      assert(option, `no answer is ready for ${params.toolCall.title}`);
      return { outcome: { outcome: "selected", optionId: option.optionId } };
    })
    .onRequest("fs/read_text_file", ({ params }) => ({
      content: buffers.get(params.path) ?? readFileSync(params.path, "utf8"),
    }))
    .onRequest("fs/write_text_file", ({ params }) => {
      buffers.delete(params.path);
      writeFileSync(params.path, params.content);
      return {};
    })
    .connectWith(acp.ndJsonStream(Writable.toWeb(input), output), async (agent) => {
      const clientCapabilities = { fs: { readTextFile: true, writeTextFile: true } };
      await agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities });
      await scenario(agent);
    });
  kodr.stdin.end();
  assert.deepEqual(await ended, [0, null]);
  checkTranscript(Buffer.concat(written).toString(), Buffer.concat(read).toString());
}

/**
 * @param {"agent_message_chunk" | "user_message_chunk"} kind
 * @returns {string}
 */
function textOf(kind) {
  const blocks = updates.flatMap((update) => (update.sessionUpdate === kind ? [update.content] : []));
  return blocks.map((block) => (block.type === "text" ? block.text : "")).join("");
}

let sessionId = "";

/**
 * @param {acp.ClientContext} agent
 * @param {string} text
 * @returns {Promise<acp.StopReason>}
 */
async function prompt(agent, text) {
  return (await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] })).stopReason;
}

/**
 * Cancels a turn once an update has `sign` in it.
 * @param {acp.ClientContext} agent
 * @param {string} name
 * @param {string} sign
 */
async function cancelAt(agent, name, sign) {
  updates = [];
  const turn = prompt(agent, name);
  while (!JSON.stringify(updates).includes(sign)) {
    assert.equal(await Promise.race([turn, sleep(10)]), undefined, `the turn ended without ${sign}`);
  }
  const started = performance.now();
  await agent.notify("session/cancel", { sessionId });
  assert.equal(await turn, "cancelled");
  milliseconds[name] = Math.round(performance.now() - started);
}

const file = join(cwd, "rate.py");

await withKodr(async (agent) => {
  ({ sessionId } = await agent.request("session/new", { cwd, mcpServers: [] }));
  buffers.set(file, "RATE = 19\n\n\n# not saved yet\n");
  choices = ["allow_once"];
  assert.equal(await prompt(agent, "raise the rate"), "end_turn");
  assert.equal(readFileSync(file, "utf8"), "RATE = 21\n\n\n# not saved yet\n");

  choices = ["reject_once"];
  assert.equal(await prompt(agent, "add notes"), "end_turn");
  assert(!existsSync(join(cwd, "NOTES")));

  await cancelAt(agent, "a silent server", "Let me think");
  await agent.request("session/set_mode", { sessionId, modeId: "yes" });
  await cancelAt(agent, "a running command", "42!");
  await agent.request("session/set_config_option", { sessionId, configId: "model", value: "other" });
  await assert.rejects(prompt(agent, "the server fails"), { code: -32603 });
  await assert.rejects(agent.request("no/such/method", {}), { code: -32601 });
});

await withKodr(async (agent) => {
  const { sessions } = await agent.request("session/list", { cwd });
  assert.deepEqual(sessions.map((session) => session.sessionId), [sessionId]);
  await agent.request("session/load", { sessionId, cwd, mcpServers: [] });
  assert.equal(await prompt(agent, "are you there"), "end_turn");
  assert.match(textOf("user_message_chunk"), /^raise the rate.*a running command/);
  assert.match(textOf("agent_message_chunk"), /Raised\..*Still here\.$/s);
  await agent.request("session/close", { sessionId });
  await agent.request("session/resume", { sessionId, cwd });
});

// The check itself must be able to fail.
const badKind = { sessionUpdate: "tool_call", toolCallId: "1", title: "t", kind: "juggle" };
assert.throws(() => assertSuits("session/update", "Notification", { sessionId, update: badKind }));

console.log(JSON.stringify({ checked: [...checked], milliseconds }));
