import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Following } from '../lib/api.js';
import { counted, formatCount } from '../lib/format.js';
import { planFor, type Planned } from '../lib/plan.js';
import { usePreview } from '../lib/resource.js';
import { route, searchOf } from '../lib/route.js';
import { outcomeText, VERBS, type BulkReply, type Noun, type Verb } from './bulk-dialog.js';
import { Button } from './buttons.js';
import { Dialog } from './dialog.js';
import { HandlerList, type HandlersToRun } from './replay-choices.js';
import { Loaded } from './states.js';

export interface Selection<Item> {
  items: Item[];
  /** The same, as they were when they were ticked. */
  ticked: Item[];
  inView: Item[];
  has: (item: Item) => boolean;
  set: (items: Item[], selected: boolean) => void;
}

export interface SelectionAction<Item> {
  verb: Verb;
  effect: string;
  appliesTo: (item: Item) => boolean;
  /** For an action that takes several states: an item is left alone if it has left the one that it was ticked in. */
  stateOf?: (item: Item) => string;
}

export interface SelectionActions<Item> {
  /** As in `/api/<list>/<verb>`. */
  list: string;
  noun: Noun;
  actions: SelectionAction<Item>[];
}

/** A row stays selected when newer ones push it off the page. Other filters, or another page, start afresh. */
export function useSelection<Item extends { id: string }>(inView: Item[]): Selection<Item> {
  const [chosen, setChosen] = useState<Item[]>([]);
  useLayoutEffect(() => setChosen([]), [searchOf(route.value.query)]);
  const same = (item: Item) => (other: Item) => other.id === item.id;
  return {
    inView,
    ticked: chosen,
    items: chosen.map((item) => inView.find(same(item)) ?? item),
    has: (item) => chosen.some(same(item)),
    set: (items, selected) =>
      setChosen((before) => [
        ...before.filter((item) => !items.some(same(item))),
        ...(selected ? items : []),
      ]),
  };
}

export function SelectBox<Item>({
  label,
  items,
  selection,
}: {
  label: string;
  items: Item[];
  selection: Selection<Item>;
}) {
  const all = items.every(selection.has);
  return (
    <label>
      <input
        type="checkbox"
        aria-label={label}
        checked={all}
        indeterminate={!all && items.some(selection.has)}
        onChange={(event) => selection.set(items, event.currentTarget.checked)}
      />
    </label>
  );
}

function takenBy<Item>({ appliesTo, stateOf }: SelectionAction<Item>, { items, ticked }: Selection<Item>) {
  return items.filter((item, at) => appliesTo(item) && stateOf?.(item) === stateOf?.(ticked[at]!));
}

/** At the foot of the list, so that no row moves when it appears. */
export function SelectionBar<Item extends { id: string }>({
  selection,
  list,
  noun,
  actions,
}: SelectionActions<Item> & { selection: Selection<Item> }) {
  const [asked, setAsked] = useState<SelectionAction<Item>>();
  const { items, inView } = selection;
  if (items.length === 0) return null;
  const unseen = items.filter((item) => !inView.includes(item)).length;
  return (
    <div class="selection-bar" role="group" aria-label="Selection">
      <strong aria-live="polite">
        {formatCount(items.length)} selected{unseen > 0 && `, ${formatCount(unseen)} not in view`}
      </strong>
      {!inView.every(selection.has) && (
        <button class="bare" onClick={() => selection.set(inView, true)}>
          Select all {inView.length}
        </button>
      )}
      <button class="bare" onClick={() => selection.set(items, false)}>
        Deselect
      </button>
      <div class="actions">
        {actions.map((action) => {
          const count = takenBy(action, selection).length;
          return (
            count > 0 && (
              <Button key={action.verb} run={() => setAsked(action)}>
                {action.verb} {count}…
              </Button>
            )
          );
        })}
      </div>
      {asked && (
        <Confirmation
          action={asked}
          list={list}
          noun={noun}
          selection={selection}
          onClose={() => setAsked(undefined)}
        />
      )}
    </div>
  );
}

interface ConfirmationProps<Item> {
  action: SelectionAction<Item>;
  list: string;
  noun: Noun;
  selection: Selection<Item>;
  onClose: () => void;
}

function Confirmation<Item extends { id: string }>(props: ConfirmationProps<Item>) {
  const { action, list, noun, selection, onClose } = props;
  const { verb, stateOf = () => undefined } = action;
  const { route: path, changed } = VERBS[verb];
  // Fixed as it opens, whatever the list does meanwhile.
  const [items] = useState(() => takenBy(action, selection));
  const preview = usePreview('plans', (signal) => {
    const planOf = (state: string | undefined) => {
      const ids = items.filter((item) => stateOf(item) === state).map(({ id }) => id);
      return planFor<BulkReply>(`${list}/${path}`, { ids, state }, { signal });
    };
    return Promise.all([...new Set(items.map(stateOf))].map(planOf));
  });
  const matched = preview.data?.reduce((total, { counts }) => total + counts.matched, 0) ?? 0;
  const others = selection.items.length - matched;
  const isDone = useRef(false);

  async function run(following: Following): Promise<string> {
    let count = 0;
    for (const plan of preview.data!) count += (await plan.carryOut(following))[changed]!;
    isDone.current = true;
    return outcomeText(verb, noun, count, matched);
  }
  return (
    <Dialog
      title={`${verb} the selected ${noun[1]}?`}
      onClose={() => (isDone.current && selection.set(items, false), onClose())}
      confirm={{
        label: matched > 0 ? `${verb} ${counted(matched, ...noun)}` : verb,
        disabled: matched === 0,
        run,
      }}
    >
      <p>{action.effect}</p>
      <Loaded from={preview}>
        {(plans) => (
          <>
            {matched > 0 && plans[0]!.counts.handlers && <HandlerList handlers={handlersIn(plans)} />}
            {others > 0 && (
              <p class="muted">
                Left out: {formatCount(others)} that it does not apply to, that changed since you selected
                them, or whose source or destination is no longer in the config.
              </p>
            )}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

function handlersIn(plans: Planned<BulkReply>[]): HandlersToRun {
  const totals = new Map<string, number>();
  for (const { handler, events } of plans.flatMap(({ counts }) => counts.handlers ?? []))
    totals.set(handler, (totals.get(handler) ?? 0) + events);
  return [...totals].map(([handler, events]) => ({ handler, events }));
}
