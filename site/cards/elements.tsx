// The entry of riffle-cards.js: <riffle-cards> and <riffle-overview>.
import { type ComponentChildren, render } from "preact";
import { useErrorBoundary } from "preact/hooks";
import palette from "../pages/palette.css";
import type { Run, Summary } from "./artifact";
import type { StepEvent } from "./context";
import { loadRun, loadScript } from "./load";
import { Overview } from "./overview";
import { followPageScheme } from "./page-scheme";
import { Report } from "./report";
import type { ScanSummary, SubjectRun } from "./scan/artifact";
import { ScanOverview } from "./scan/overview";
import { SubjectReport } from "./scan/subject";
import base from "./styles/base.css";
import cards from "./styles/cards.css";
import code from "./styles/code.css";
import diagram from "./styles/diagram.css";
import scan from "./styles/scan.css";
import trace from "./styles/trace.css";

const styles = new CSSStyleSheet();
styles.replaceSync(palette + base + cards + code + diagram + scan + trace);

function Failure({ children }: { children: ComponentChildren }) {
  return (
    <p class="notice violated" role="alert">
      {children}
    </p>
  );
}

function UnlessDamaged({ children }: { children: ComponentChildren }) {
  const [error] = useErrorBoundary((cause) => console.error(cause));
  return error ? <Failure>The verdicts are damaged, and cannot be shown.</Failure> : children;
}

abstract class Panel<Data> extends HTMLElement {
  private readonly root = this.attachShadow({ mode: "open" });
  private readonly scheme = new CSSStyleSheet();
  private connection: AbortController | undefined;
  private requests = 0;
  protected data: Data | undefined;

  constructor() {
    super();
    this.root.adoptedStyleSheets = [styles, this.scheme];
  }

  connectedCallback() {
    this.connection = new AbortController();
    const use = (scheme: string) => this.scheme.replaceSync(`:host(:not([theme])) { color-scheme: ${scheme} }`);
    followPageScheme(this, use, this.connection.signal);
  }

  disconnectedCallback() {
    this.connection?.abort();
  }

  protected abstract load(src: string): Promise<Data>;
  protected abstract view(data: Data): ComponentChildren;

  protected show(data: Data) {
    this.data = data;
    // A new key starts every trace afresh, and drops a load that is under way.
    render(<UnlessDamaged key={++this.requests}>{this.view(data)}</UnlessDamaged>, this.root);
  }

  async attributeChangedCallback() {
    const request = ++this.requests;
    // Several attributes that are set together make one load.
    await Promise.resolve();
    const src = this.getAttribute("src");
    if (request !== this.requests) return;
    try {
      const data = src === null ? this.data : await this.load(src);
      if (data && request === this.requests) this.show(data);
    } catch (error) {
      if (request !== this.requests) return;
      render(<Failure>{`Cannot show ${src}. ${(error as Error).message}`}</Failure>, this.root);
    }
  }
}

export class RiffleCards extends Panel<Run | SubjectRun> {
  static observedAttributes = ["src", "sources", "brief"];

  constructor() {
    super();
    // A `run` that was set before this script loaded hides the accessor.
    const early = Object.getOwnPropertyDescriptor(this, "run");
    if (!early) return;
    Reflect.deleteProperty(this, "run");
    this.run = early.value;
  }

  get run(): Run | SubjectRun | undefined {
    return this.data;
  }

  /** Shows a run that the page already has, in place of `src`. */
  set run(run: Run) {
    this.show(run);
  }

  protected load(src: string) {
    return loadRun(src, this.getAttribute("sources"));
  }

  protected view(run: Run | SubjectRun) {
    const onStep = (detail: StepEvent) => this.dispatchEvent(new CustomEvent("riffle-step", { detail, bubbles: true }));
    if ("subject" in run) return <SubjectReport run={run} name={this.id || run.subject.name} onStep={onStep} />;
    return <Report run={run} name={this.id || run.artifact.spec} brief={this.hasAttribute("brief")} onStep={onStep} />;
  }
}

class RiffleOverview extends Panel<(Summary | ScanSummary)[]> {
  static observedAttributes = ["src"];

  protected load(src: string) {
    return loadScript<(Summary | ScanSummary)[]>(new URL(src, document.baseURI));
  }

  protected view(artifacts: (Summary | ScanSummary)[]) {
    const checks = artifacts.filter((one): one is Summary => "spec" in one);
    const scans = artifacts.filter((one): one is ScanSummary => "findings" in one);
    return (
      <>
        {checks.length > 0 && <Overview summaries={checks} />}
        {scans.map((one) => (
          <ScanOverview scan={one} showsFile={artifacts.length > 1} />
        ))}
      </>
    );
  }
}

// A site's theme and one of its pages may both include the script.
if (!customElements.get("riffle-cards")) {
  customElements.define("riffle-cards", RiffleCards);
  customElements.define("riffle-overview", RiffleOverview);
}
