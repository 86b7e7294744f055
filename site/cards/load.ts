import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import type { Artifact, Run, Source } from "./artifact";
import type { SubjectRun } from "./scan/artifact";

const SCHEMA_VERSION = 1;

/** Data that `riffle site` wrote as a script, which even a page opened from a file may load. */
export function loadScript<Data>(url: URL): Promise<Data> {
  const script: HTMLScriptElement & { riffleData?: Data } = document.createElement("script");
  return new Promise<Data>((resolve, reject) => {
    script.onload = () =>
      script.riffleData ? resolve(script.riffleData) : reject(new Error("riffle site did not write it."));
    script.onerror = () => reject(new Error("It was not found."));
    script.src = url.href;
    document.head.append(script);
  }).finally(() => script.remove());
}

async function loadArtifact(url: URL): Promise<Artifact> {
  if (url.protocol === "file:") {
    throw new Error("A page opened from a file may not read JSON. Name the .js file that riffle site writes.");
  }
  const response = await fetch(url, { cache: "no-cache" });
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  const artifact: Artifact | null = await response.json().catch(() => {
    throw new Error("It is not JSON, or is cut short.");
  });
  if (artifact && artifact.schemaVersion > SCHEMA_VERSION) {
    throw new Error(`It has schema version ${artifact.schemaVersion}, and needs a newer riffle-cards.js.`);
  }
  if ((artifact as { kind?: string } | null)?.kind === "scan") {
    throw new Error("It is a scan. Name the .js file that riffle site writes for one of its subjects.");
  }
  if (artifact?.schemaVersion !== SCHEMA_VERSION || !Array.isArray(artifact.cards) || !Array.isArray(artifact.inputs)) {
    throw new Error("It is not an artifact of riffle check --output.");
  }
  return artifact;
}

async function loadSource(input: Artifact["inputs"][number], root: URL): Promise<Source> {
  const url = new URL(`./${input.path.split("/").map(encodeURIComponent).join("/")}`, root);
  const response = await fetch(url, { cache: "no-cache" }).catch(() => undefined);
  if (!response?.ok) return { state: "missing" };
  const bytes = new Uint8Array(await response.arrayBuffer());
  if (bytesToHex(sha256(bytes)) !== input.sha256) return { state: "changed" };
  return { state: "same", text: new TextDecoder().decode(bytes) };
}

/** A subject's sources are scripts of their own, beside its data. */
async function loadSite(url: URL): Promise<Run | SubjectRun> {
  const run = await loadScript<Run | SubjectRun>(url);
  if (!("subject" in run)) return run;
  const loads = Object.values(run.sources).map(async (source) => {
    if (source.script) source.text = (await loadScript<{ text: string }>(new URL(source.script, url))).text;
  });
  await Promise.all(loads);
  return run;
}

/** `sources` is the address of the folder in which the check ran. */
export async function loadRun(src: string, sources: string | null): Promise<Run | SubjectRun> {
  const url = new URL(src, document.baseURI);
  if (url.pathname.endsWith(".js")) return loadSite(url);
  const artifact = await loadArtifact(url);
  if (sources === null) return { artifact, sources: {} };
  const root = new URL(sources === "" || sources.endsWith("/") ? sources : `${sources}/`, document.baseURI);
  const found = artifact.inputs.map(async (input) => [input.path, await loadSource(input, root)] as const);
  return { artifact, sources: Object.fromEntries(await Promise.all(found)) };
}
