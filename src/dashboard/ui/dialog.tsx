import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Following } from '../lib/api.js';
import { plainly } from '../lib/errors.js';
import { formatCount } from '../lib/format.js';
import { outage, refreshAll } from '../lib/resource.js';
import { route } from '../lib/route.js';
import { useTask } from './buttons.js';
import { OutageNotice, Problem } from './states.js';
import { toast } from './toasts.js';

interface DialogProps {
  title: string;
  onClose: () => void;
  /** Without it, the dialog only informs. `run` gives what to say once it is done. */
  confirm?: { label: string; disabled?: boolean; run: (following: Following) => Promise<string> };
  children: ComponentChildren;
}

export function Dialog({ title, onClose, confirm, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [work, setWork] = useState<AbortController>();
  const [done, setDone] = useState(0);
  const [problem, setProblem] = useState<string>();
  useLayoutEffect(() => dialog.current!.showModal(), []);
  const close = () => dialog.current?.close();
  // After the browser's Back, it would ask about a page that is no longer the one behind it.
  const [openedAt] = useState(route.value);
  const hasMoved = JSON.stringify(route.value) !== JSON.stringify(openedAt);
  useLayoutEffect(() => {
    if (hasMoved && confirm && !work) close();
  }, [hasMoved]);

  const [busy, submit] = useTask(async () => {
    if (!confirm || confirm.disabled) return;
    const started = new AbortController();
    setWork(started);
    setDone(0);
    setProblem(undefined);
    try {
      toast(await confirm.run({ signal: started.signal, onProgress: setDone }));
      close();
    } catch (error) {
      if (started.signal.aborted) toast('Stopped. What was already done stays done.', 'bad');
      else setProblem(plainly(error).message);
    } finally {
      setWork(undefined);
      refreshAll();
    }
  });

  return (
    <dialog ref={dialog} aria-label={title} onClose={() => (work?.abort(), onClose())}>
      <form onSubmit={(event) => (event.preventDefault(), submit())}>
        <h2>{title}</h2>
        <fieldset disabled={Boolean(work)}>{children}</fieldset>
        {problem && problem !== outage.value && <Problem text={problem} />}
        <OutageNotice />
        <footer>
          {work && done > 0 && <span class="muted">{formatCount(done)} so far…</span>}
          <button type="button" onClick={close}>
            {work ? 'Stop' : confirm ? 'Cancel' : 'Close'}
          </button>
          {confirm && (
            <button class="primary" disabled={confirm.disabled} aria-disabled={busy}>
              {confirm.label}
            </button>
          )}
        </footer>
      </form>
    </dialog>
  );
}
