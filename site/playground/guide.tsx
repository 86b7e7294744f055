import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { saveDraft, savedDraft } from "./drafts";
import type { Files } from "./files";
import { FIRST_FILES, hasOwnEdits, LESSONS, type Lesson } from "./lessons";
import type { Workbench } from "./workbench";

function Prose({ text }: { text: string }) {
  return <>{text.split("`").map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>;
}

interface Progress {
  index: number;
  passed: number[];
}

const saved = savedDraft<Progress>(
  "progress",
  ({ index = -1, passed }) => LESSONS[index] !== undefined && Array.isArray(passed),
) ?? { index: 0, passed: [] };

/** Nothing before the first check. */
function judge({ requires }: Lesson, bench: Workbench): { missing: string | undefined } | undefined {
  const { shown, visited } = bench;
  if (!shown) return undefined;
  if (bench.outdated) return { missing: "Your last edit has not been checked." };
  const { files, artifact } = shown;
  if (!artifact) return { missing: "Nothing was checked." };
  return { missing: requires.map((requirement) => requirement({ files, artifact, visited })).find(Boolean) };
}

/** Shows the lesson's own cards for as long as the user's code is past it. */
function useExample(lesson: Lesson, bench: Workbench) {
  const artifact = bench.result?.artifact;
  const needed = artifact !== undefined && !bench.checking && !bench.outdated && lesson.isPast?.(artifact);
  useEffect(() => {
    if (!needed) return;
    bench.showExample(lesson.solution);
    return () => bench.hideExample();
  }, [needed, lesson, bench]);
}

export function Guide({ bench }: { bench: Workbench }) {
  const [{ index, passed }, setProgress] = useState(saved);
  const save = (progress: Progress) => {
    saveDraft("progress", progress);
    setProgress(progress);
  };
  const setIndex = (to: number) => save({ index: to, passed });
  const setPassed = (is: boolean) => {
    if (is !== passed.includes(index))
      save({ index, passed: is ? [...passed, index] : passed.filter((one) => one !== index) });
  };
  const lesson = LESSONS[index] as Lesson;
  useExample(lesson, bench);
  const judgement = judge(lesson, bench);
  const done = judgement !== undefined && judgement.missing === undefined;
  // To look back at a step does not undo it, as an edit or a check does.
  useLayoutEffect(() => {
    if (judgement) setPassed(done);
  }, [bench.result, bench.outdated]);
  useLayoutEffect(() => {
    if (done) setPassed(true);
  }, [done, index]);

  const load = (files: Files) => {
    if (hasOwnEdits(bench.files) && !confirm("Replace your edits? Ctrl+Z in an editor brings them back.")) return false;
    bench.load(files);
    return true;
  };
  const reset = () => {
    const before = LESSONS[index - 1];
    if (!load(before?.solution ?? FIRST_FILES)) return;
    bench.clear();
    setPassed(false);
    if (before) bench.check();
  };
  return (
    <section class="guide" aria-label="Guided steps">
      <ol>
        {LESSONS.map(({ title }, each) => (
          <li>
            <button type="button" aria-current={each === index ? "step" : undefined} onClick={() => setIndex(each)}>
              <span class={passed.includes(each) ? "ordinal passed" : "ordinal"}>
                {passed.includes(each) ? "✓" : each + 1}
              </span>
              {title}
            </button>
          </li>
        ))}
      </ol>
      <div class="lesson">
        <div aria-live="polite">
          <p>
            <Prose text={lesson.task} />
          </p>
          {done && (
            <p class="moral">
              <b>Done.</b> <Prose text={lesson.moral} />
            </p>
          )}
          {judgement?.missing && !passed.includes(index) && (
            <p class="missing">
              <b>Not yet.</b> <Prose text={judgement.missing} />
            </p>
          )}
        </div>
        <div class="actions">
          <button
            type="button"
            title="Loads the files that this step starts from. Undo brings yours back."
            onClick={reset}
          >
            Reset step
          </button>
          {lesson.edits && (
            <button type="button" onClick={() => load(lesson.solution) && bench.check()}>
              Make the edit for me
            </button>
          )}
          {index + 1 < LESSONS.length && (
            <button type="button" class={done ? "primary" : ""} onClick={() => setIndex(index + 1)}>
              Next step
            </button>
          )}
        </div>
      </div>
    </section>
  );
}
