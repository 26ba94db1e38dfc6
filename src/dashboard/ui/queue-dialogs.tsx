import { useState } from 'preact/hooks';
import { EVERY_ENDPOINT } from '../../queue/lane-names.js';
import { get } from '../lib/api.js';
import { isEndpointLane, laneChoices } from '../lib/endpoints.js';
import { inWords } from '../lib/format.js';
import { canDismiss, canReplay, DISMISSAL_EFFECT, QUEUES, type QueueName, type Work } from '../lib/queues.js';
import { usePreview } from '../lib/resource.js';
import { admits, type Query } from '../lib/route.js';
import { withAbsoluteTimes } from '../lib/time-range.js';
import type { Page } from '../lib/types.js';
import { BulkDialog } from './bulk-dialog.js';
import { DialogAction } from './buttons.js';
import { Field, Select, type Choice } from './fields.js';
import { useReplayChoices } from './replay-choices.js';
import type { SelectionActions } from './selection.js';

interface QueueProps {
  queue: QueueName;
  filters: Query;
  /** The configured sources, or destinations. An action is on one. */
  lanes: string[];
}

/** For a list's header. */
export function QueueActions(props: QueueProps) {
  return (
    <>
      {admits(props.filters.state, 'failed') && (
        <DialogAction dialog={(close) => <QueueDialog {...props} verb="Dismiss" onClose={close} />}>
          Dismiss…
        </DialogAction>
      )}
      <DialogAction
        icon="replay"
        dialog={(close) => <QueueDialog {...props} verb="Replay" onClose={close} />}
      >
        Replay…
      </DialogAction>
    </>
  );
}

export function selectionActions(queue: QueueName): SelectionActions<Work> {
  const { one, replayEffect } = QUEUES[queue];
  return {
    list: queue,
    noun: [one, queue],
    actions: [
      { verb: 'Replay', effect: replayEffect, appliesTo: canReplay, stateOf: ({ state }) => state },
      { verb: 'Dismiss', effect: DISMISSAL_EFFECT, appliesTo: canDismiss },
    ],
  };
}

type DialogProps = QueueProps & { verb: 'Replay' | 'Dismiss'; onClose: () => void };

/** The lane and state that the list is filtered to, or else the first that hold something to act on. */
async function openingChoice(
  { queue, verb, filters, lanes }: DialogProps,
  signal: AbortSignal,
): Promise<Query> {
  const { lane, states } = QUEUES[queue];
  const laneOf = ({ destination, source }: Work) =>
    isEndpointLane(destination) ? (filters[lane] ?? EVERY_ENDPOINT) : (destination ?? source);
  const fits = (work: Work) => verb === 'Dismiss' || (canReplay(work) && lanes.includes(laneOf(work)));
  const given = filters.state?.split(',').filter((state) => state in states);
  const tried = verb === 'Dismiss' ? ['failed'] : given?.length ? [given.join()] : Object.keys(states);
  for (const state of tried) {
    const query = { ...withAbsoluteTimes(filters), state };
    // A list that cannot be read is no reason to stay shut: the count that follows says what is wrong.
    const page = await get<Page<Work>>(queue, query, signal).catch(() => undefined);
    const first = page?.items.find(fits);
    if (first) return { [lane]: laneOf(first), state };
  }
  return { [lane]: filters[lane] ?? lanes[0], state: tried[0] };
}

function QueueDialog(props: DialogProps) {
  const { queue, verb, filters, lanes, onClose } = props;
  const { one, lane, states, replayEffect } = QUEUES[queue];
  const { [lane]: _lane, state: _state, ...others } = filters;
  const opening = usePreview('opening', (signal) => openingChoice(props, signal)).data;
  const [changes, setChanges] = useState<Query>({});
  const [rate, setRate] = useState('');
  const { [lane]: name, state } = { ...opening, ...changes };
  const change = (field: string) => (value?: string) =>
    setChanges((before) => ({ ...before, [field]: value }));
  const stateChoices: Choice[] = [...Object.entries(states), [Object.keys(states).join(), 'Any state']];
  const isReplay = verb === 'Replay';
  const hasHandlers = isReplay && queue === 'events';
  const { fields, choice } = useReplayChoices(
    hasHandlers && opening ? { ...others, [lane]: name, state } : undefined,
  );

  return (
    <BulkDialog
      verb={verb}
      list={queue}
      noun={[one, queue]}
      effect={isReplay ? replayEffect : `It takes the failed ones alone. ${DISMISSAL_EFFECT}`}
      filters={others}
      chosen={opening && { [lane]: name, state: isReplay ? state : undefined, ...(hasHandlers && choice) }}
      extra={{ rate: rate ? Number(rate) : undefined }}
      onClose={onClose}
    >
      <Field label={inWords(lane)}>
        <Select
          label={inWords(lane)}
          value={name}
          onChange={change(lane)}
          choices={laneChoices([...lanes, name])}
        />
      </Field>
      {isReplay && (
        <>
          <Field label="State">
            <Select label="State" value={state} onChange={change('state')} choices={stateChoices} />
          </Field>
          <Field label="Rate, per second">
            <input
              type="number"
              min="0.001"
              step="any"
              placeholder="No limit"
              value={rate}
              onInput={(event) => setRate(event.currentTarget.value)}
            />
          </Field>
        </>
      )}
      {hasHandlers && fields}
    </BulkDialog>
  );
}
