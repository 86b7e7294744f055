// What `riffle serve` refuses, and how it limits a check.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { type OutgoingHttpHeaders, request } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { fixture, read, riffle, root, scratch, startPlayground } from "./support";

const outside = scratch({ "secret.h": "confidential words\n" });
const { url, stop } = await startPlayground({ CPATH: outside });
after(stop);
const { origin, port } = new URL(url);

const door = {
  "door.hpp": read(fixture("door"), "door.hpp"),
  "handlers.cpp": read(fixture("door"), "forced.cpp"),
  "spec.cpp": read(root, "site/playground/door/spec.cpp"),
};

function send(address: string, headers: OutgoingHttpHeaders = {}, body?: string) {
  return new Promise<{ status: number | undefined; text: string }>((resolve, reject) => {
    const method = body === undefined ? "GET" : "POST";
    request(address, { method, headers, agent: false }, async (response) => {
      let text = "";
      for await (const part of response) text += part;
      resolve({ status: response.statusCode, text });
    })
      .on("error", reject)
      .end(body);
  });
}

const own = { origin, "content-type": "application/json" };
const post = (body: string, headers: OutgoingHttpHeaders = own) => send(`${url}check`, headers, body);

async function checkWith(code: string) {
  const { text } = await post(JSON.stringify({ ...door, "handlers.cpp": `${door["handlers.cpp"]}${code}\n` }));
  return JSON.parse(text);
}

test("it listens on the loopback address alone", () => {
  const local = `:${Number(port).toString(16).toUpperCase().padStart(4, "0")}`;
  const sockets = read("/proc/net/tcp")
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
  const listening = sockets.filter(([, address, , state]) => address?.endsWith(local) && state === "0A");
  assert.deepEqual(
    listening.map(([, address]) => address),
    [`0100007F${local}`],
  );
});

test("a request needs the token, the Host and the Origin", async () => {
  const body = JSON.stringify(door);
  assert.equal((await send(url)).status, 200);
  assert.equal((await send(url, { host: `localhost:${port}` })).status, 200);
  assert.equal(JSON.parse((await post(body)).text).artifact.outcome, "counterexample");
  for (const refused of [
    await send(`${origin}/`),
    await send(`${origin}/${"0".repeat(32)}/check`, own, body),
    await send(url, { host: `other.invalid:${port}` }),
    await send(url, { origin: "null" }),
    await post(body, { ...own, origin: "http://other.invalid" }),
    await post(body, { "content-type": "application/json" }),
  ]) {
    assert.equal(refused.status, 403);
  }
});

test("a body must be small, of a known size, and the three files", async () => {
  assert.equal((await post(JSON.stringify({ ...door, "door.hpp": " ".repeat(300_000) }))).status, 413);
  assert.equal((await post("{}", { ...own, "transfer-encoding": "chunked" })).status, 411);
  assert.equal((await post("{}", { ...own, "content-encoding": "gzip" })).status, 411);
  for (const body of ["{", "[1,2,3]", { ...door, "spec.cpp": 1 }, { ...door, "../other.hpp": "" }]) {
    assert.equal((await post(typeof body === "string" ? body : JSON.stringify(body))).status, 400);
  }
});

test("the compiler reads the system's headers, and no other file", async () => {
  const secret = join(outside, "secret.h");
  assert.ok((await checkWith("#include <mutex>\n#include <unistd.h>")).artifact);
  for (const code of [
    `#include "${secret}"`,
    `#include "/usr/include/../..${secret}"`,
    `#include <../..${secret}>`,
    "#include <secret.h>",
    `#include "../err"`,
    `const char bytes[] = {\n#embed "${secret}"\n};`,
  ]) {
    const { error } = await checkWith(code);
    assert.match(error, /file not found/, code);
    assert.doesNotMatch(error, /confidential/);
  }
  assert.ok((await checkWith(`#if __has_include("${secret}")\n#error seen\n#endif`)).artifact);
  assert.doesNotMatch((await checkWith(`#line 1 "${secret}"\nwrong;`)).error, /confidential/);
});

test("a check that crashes or outgrows a limit ends alone", async () => {
  assert.match((await checkWith("#pragma clang __debug crash")).error, /crashed/);
  const doubling = Array.from({ length: 40 }, (_, level) => `#define M${level + 1} M${level} M${level}`).join("\n");
  const { error } = await checkWith(`#define M0 1,\n${doubling}\n#define ALL(x) x\nint all[] = {ALL(M40)};`);
  assert.match(error, /the playground's limit/);
  assert.ok((await checkWith("")).artifact);
});

const SLOW_TO_COMPILE = [
  "constexpr int slow(int sum) { for (int i = 0; i < 100000; ++i) sum ^= i * 3 % 7; return sum; }",
  ...Array.from({ length: 6000 }, (_, index) => `static_assert(slow(${index}) >= 0);`),
].join("\n");

test("a compilation that goes on and on is stopped", async () => {
  const answer = await checkWith(SLOW_TO_COMPILE);
  assert.match(JSON.stringify(answer), /ran out of time while compiling/);
});

test("a check cancels those with lower numbers, in whatever order they arrive", async () => {
  const endless = JSON.stringify({ ...door, "handlers.cpp": door["handlers.cpp"] + SLOW_TO_COMPILE });
  const numbered = async (number: number, body: string) =>
    JSON.parse((await send(`${url}check?number=${number}`, own, body)).text);
  const [first, second, last] = [numbered(1, endless), numbered(2, endless), numbered(3, endless)];
  for (const answer of await Promise.all([first, second])) assert.match(answer.error, /A later check took/);
  assert.match((await numbered(2, endless)).error, /A later check took/);
  assert.equal((await numbered(4, JSON.stringify(door))).artifact.outcome, "counterexample");
  assert.match((await last).error, /A later check took/);
  assert.equal((await send(`${url}check?number=x`, own, endless)).status, 400);
});

test("a port that is taken is an error", () => {
  const { status, stderr } = riffle(root, "serve", "--port", port);
  assert.equal(status, 2);
  assert.match(stderr, /cannot listen on 127.0.0.1/);
});

test("each run has its own token, and leaves no files", async () => {
  const temporary = scratch();
  const other = await startPlayground({ TMPDIR: temporary });
  assert.notEqual(new URL(other.url).pathname, new URL(url).pathname);
  assert.equal(readdirSync(temporary).length, 1);
  assert.equal(await other.stop(), 0);
  assert.deepEqual(readdirSync(temporary), []);
});
