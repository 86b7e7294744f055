import { useLayoutEffect, useState } from "preact/hooks";
import { saveDraft, savedDraft } from "./drafts";
import { FILE_NAMES, type Files } from "./files";
import { FIRST_FILES, LESSONS, type Lesson } from "./lessons";
import type { Workbench } from "./workbench";

function Prose({ text }: { text: string }) {
  return <>{text.split("`").map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>;
}

interface Progress {
  index: number;
  passed: number[];
}

const saved: Progress = JSON.parse(savedDraft("progress") ?? "null") ?? { index: 0, passed: [] };

const hasOwnEdits = (files: Files) =>
  FILE_NAMES.some((name) => LESSONS.every(({ solution }) => solution[name] !== files[name]));

export function Guide({ bench }: { bench: Workbench }) {
  const [index, setIndex] = useState(saved.index);
  const [passed, setPassed] = useState<ReadonlySet<number>>(new Set(saved.passed));
  useLayoutEffect(() => saveDraft("progress", JSON.stringify({ index, passed: [...passed] })), [index, passed]);
  const lesson = LESSONS[index] as Lesson;
  const artifact = bench.result?.artifact;
  const isDoneNow = artifact !== undefined && lesson.isDone(artifact, bench.stepped);
  useLayoutEffect(() => {
    if (isDoneNow) setPassed((before) => new Set(before).add(index));
  }, [isDoneNow, index]);

  const show = (files: Files) => {
    if (hasOwnEdits(bench.files) && !confirm("Replace your edits? Ctrl+Z in an editor brings them back.")) return;
    bench.load(files);
    bench.check();
  };
  const done = passed.has(index);
  const start = LESSONS[index - 1]?.solution ?? FIRST_FILES;
  return (
    <section class="guide" aria-label="Guided steps">
      <ol>
        {LESSONS.map(({ title }, each) => (
          <li>
            <button type="button" aria-current={each === index ? "step" : undefined} onClick={() => setIndex(each)}>
              <span class={passed.has(each) ? "ordinal passed" : "ordinal"}>{passed.has(each) ? "✓" : each + 1}</span>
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
        </div>
        <div class="actions">
          <button
            type="button"
            title="Loads the files that this step starts from. Undo brings yours back."
            onClick={() => show(start)}
          >
            Reset step
          </button>
          {lesson.edits && (
            <button type="button" onClick={() => show(lesson.solution)}>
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
