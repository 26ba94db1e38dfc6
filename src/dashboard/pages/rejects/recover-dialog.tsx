import { useState } from 'preact/hooks';
import { counted, formatCount } from '../../lib/format.js';
import { planFor } from '../../lib/plan.js';
import { usePreview } from '../../lib/resource.js';
import type { Query } from '../../lib/route.js';
import { withAbsoluteTimes } from '../../lib/time-range.js';
import type { Recovery } from '../../lib/types.js';
import { Dialog } from '../../ui/dialog.js';
import { Checkbox, Field, named, Select } from '../../ui/fields.js';
import { Narrowing } from '../../ui/filters.js';
import { Loaded } from '../../ui/states.js';
import { Figure } from '../../ui/text.js';

interface RecoverProps {
  source: string;
  sources: string[];
  /** Those of the list, so that it takes the rejects in view. */
  filters?: Query;
  onClose: () => void;
}

export function RecoverDialog({ source: first, sources, filters = {}, onClose }: RecoverProps) {
  const [{ source: shown, ...others }] = useState(filters);
  // The list can show what was sent to a name that is no source's.
  const sentTo = shown && !sources.includes(shown) ? shown : undefined;
  const [source, setSource] = useState<string | undefined>(first);
  const [includeStale, setIncludeStale] = useState(false);
  const [fixed] = useState(() => withAbsoluteTimes(others));
  const [checked, onProgress] = useState(0);
  const scope = { ...fixed, source, sentTo, includeStale };
  const preview = usePreview(`${source} ${includeStale}`, (signal) =>
    planFor<Recovery>('rejects/recover', scope, { signal, onProgress }),
  );
  const { recovered: fresh = 0, duplicates: stored = 0 } = preview.data?.counts ?? {};
  const genuine = fresh + stored;

  return (
    <Dialog
      title="Recover rejects"
      onClose={onClose}
      confirm={{
        label: genuine > 0 ? `Recover ${counted(genuine, 'request')}` : 'Recover',
        disabled: genuine === 0,
        async run(following) {
          const { recovered, duplicates, dropped } = await preview.data!.carryOut(following);
          const known = duplicates > 0 ? ` ${formatCount(duplicates)} more had been stored already.` : '';
          const lost = dropped > 0 ? ` ${counted(dropped, 'request')} had not been kept.` : '';
          return `Recovered ${counted(recovered, 'request')}.${known}${lost}`;
        },
      }}
    >
      <p class="muted">
        The source's rejects are verified again, with the secrets that are live now. Those that pass are
        stored and handled.
      </p>
      <Field label="Source">
        <Select label="Source" value={source} onChange={setSource} choices={named(sources)} />
      </Field>
      <Narrowing filters={sentTo ? { ...others, sentTo } : others} />
      <Checkbox
        label="Include those signed outside the time window"
        about="A request that someone captured and sent again looks the same."
        checked={includeStale}
        onChange={setIncludeStale}
      />
      <div class="preview" aria-live="polite">
        {!preview.data && checked > 0 && <small>Checked {formatCount(checked)}…</small>}
        <Loaded from={preview}>
          {({ counts: { recovered, duplicates, conflicts, stillInvalid, stale, dropped } }) => (
            <div class="figures">
              <Figure label="New" tone={recovered > 0 && 'good'}>
                {formatCount(recovered)}
              </Figure>
              <Figure
                label="Already stored"
                note={conflicts > 0 && `${formatCount(conflicts)} with other bytes`}
              >
                {formatCount(duplicates)}
              </Figure>
              <Figure label="Still invalid" note={stale > 0 && `${formatCount(stale)} only for the time`}>
                {formatCount(stillInvalid)}
              </Figure>
              {dropped > 0 && (
                <Figure label="Not kept" tone="bad" note="have them resent">
                  {formatCount(dropped)}
                </Figure>
              )}
            </div>
          )}
        </Loaded>
      </div>
    </Dialog>
  );
}
