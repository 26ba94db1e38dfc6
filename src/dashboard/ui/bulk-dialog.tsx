import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { counted, formatCount } from '../lib/format.js';
import { planFor } from '../lib/plan.js';
import { usePreview } from '../lib/resource.js';
import type { Query } from '../lib/route.js';
import { withAbsoluteTimes } from '../lib/time-range.js';
import { Dialog } from './dialog.js';
import { Narrowing } from './filters.js';
import { HandlerList, type HandlersToRun } from './replay-choices.js';
import { Loaded } from './states.js';

export type BulkReply = { matched: number; plan?: string; handlers?: HandlersToRun } & Partial<
  Record<'replayed' | 'dismissed' | 'released', number>
>;

export const VERBS = {
  Replay: { route: 'replay', changed: 'replayed', done: 'Queued' },
  Dismiss: { route: 'dismiss', changed: 'dismissed', done: 'Dismissed' },
  Release: { route: 'release', changed: 'released', done: 'Released' },
} as const;

export type Verb = keyof typeof VERBS;
export type Noun = [one: string, many: string];

export function outcomeText(verb: Verb, noun: Noun, changed: number, confirmed: number): string {
  const left = changed < confirmed ? ` Left out ${formatCount(confirmed - changed)} that had changed.` : '';
  return `${VERBS[verb].done} ${counted(changed, ...noun)}.${left}`;
}

interface BulkProps {
  verb: Verb;
  /** As in `/api/<list>/<verb>`. */
  list: string;
  noun: Noun;
  effect: string;
  /** The list's, which are shown and not changed here. */
  filters: Query;
  /** What the dialog's own fields add to those. Nothing is counted until it is known. */
  chosen: object | undefined;
  /** Sent with the action alone, since it leaves the count the same. */
  extra?: object;
  onClose: () => void;
  children: ComponentChildren;
}

/** Counts what matches, and acts on just that. */
export function BulkDialog(props: BulkProps) {
  const { verb, list, noun, effect, filters, chosen, extra, onClose, children } = props;
  const { route, changed } = VERBS[verb];
  const [[shown, fixed]] = useState(() => [filters, withAbsoluteTimes(filters)] as const);
  const preview = usePreview(JSON.stringify(chosen ?? null), async (signal) =>
    chosen ? planFor<BulkReply>(`${list}/${route}`, { ...fixed, ...chosen }, { signal }) : undefined,
  );
  const matched = preview.data?.counts.matched ?? 0;
  return (
    <Dialog
      title={`${verb} ${noun[1]}`}
      onClose={onClose}
      confirm={{
        label: matched > 0 ? `${verb} ${counted(matched, ...noun)}` : verb,
        disabled: matched === 0,
        async run(following) {
          const reply = await preview.data!.carryOut(following, extra);
          return outcomeText(verb, noun, reply[changed]!, matched);
        },
      }}
    >
      <p class="muted">{effect}</p>
      <div class="field-row">{children}</div>
      <Narrowing filters={shown} />
      <div class="preview" aria-live="polite">
        <Loaded from={preview}>
          {(planned) => (
            <>
              <p>
                <strong>{counted(matched, ...noun)}</strong> can be {changed}.
              </p>
              {matched > 0 && planned?.counts.handlers && <HandlerList handlers={planned.counts.handlers} />}
            </>
          )}
        </Loaded>
      </div>
    </Dialog>
  );
}
