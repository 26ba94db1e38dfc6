import { useState } from 'preact/hooks';
import { post, remove } from '../../lib/api.js';
import { useGateway } from '../../lib/gateway.js';
import type { SecretItem, SourceItem } from '../../lib/types.js';
import { DialogAction } from '../../ui/buttons.js';
import { Dialog } from '../../ui/dialog.js';
import { SecretField, TimeInput } from '../../ui/fields.js';
import { Section } from '../../ui/layout.js';
import { Problem } from '../../ui/states.js';
import { Table, type Column } from '../../ui/table.js';
import { Ago, Badge } from '../../ui/text.js';

const UNREADABLE =
  "An unreadable secret cannot be decrypted with this gateway's `HOOKKEEP_ENCRYPTION_KEY`, so requests that match " +
  'no other get 503. Set the key that it was stored with, or add the secret again and retire this one.';

export function Secrets({ source: { name, secrets, needsNoSecret } }: { source: SourceItem }) {
  const lastUse = secrets
    .map(({ lastUsedAt }) => lastUsedAt ?? '')
    .sort()
    .at(-1);
  const columns: Column<SecretItem>[] = [
    { title: 'State', look: 'state', cell: ({ state }) => <Badge state={state} /> },
    {
      title: 'Secret',
      look: 'lead',
      cell: ({ id, lastUsedAt, state, sameAs }) => (
        <>
          <code>{id}</code> {lastUsedAt === lastUse && <span class="tag good">used last</span>}
          {sameAs.length > 0 && <small>The same value as {sameAs.join(', ')}</small>}
          {state === 'retired' && <small>It can be removed from the config.</small>}
        </>
      ),
    },
    {
      title: 'Kept in',
      look: 'name minor',
      cell: ({ origin }) => (origin === 'config' ? 'the config' : 'the database'),
    },
    { title: 'Last used', look: 'number', cell: ({ lastUsedAt }) => <Ago at={lastUsedAt} /> },
    { title: 'Expires', look: 'number', cell: ({ expiresAt }) => <Ago at={expiresAt} /> },
    {
      title: '',
      look: 'time',
      cell: (secret) =>
        secret.state !== 'retired' && (
          <DialogAction
            scope="admin"
            dialog={(close) => (
              <RetireDialog
                source={name}
                secret={secret}
                among={secrets}
                isNeeded={!needsNoSecret}
                onClose={close}
              />
            )}
          >
            Retire…
          </DialogAction>
        ),
    },
  ];
  return (
    <Section card title="Secrets" actions={<AddSecret source={name} />}>
      <Table label="Secrets" items={secrets} columns={columns} idOf={({ id }) => id} />
      {secrets.some(({ state }) => state === 'unreadable') && <Problem text={UNREADABLE} />}
      {needsNoSecret && <p>The provider's own keys or API verify its requests, so it needs no secret.</p>}
      {!needsNoSecret && secrets.every(({ state }) => state === 'expired' || state === 'retired') && (
        <Problem text="No secret is live, so every request is refused. Add one, then recover what was refused." />
      )}
    </Section>
  );
}

export function AddSecret({ source, primary }: { source: string; primary?: boolean }) {
  return (
    <DialogAction
      scope="admin"
      icon="plus"
      primary={primary}
      dialog={(close) => <AddDialog source={source} onClose={close} />}
    >
      Add a secret…
    </DialogAction>
  );
}

function AddDialog({ source, onClose }: { source: string; onClose: () => void }) {
  const { storedSecrets } = useGateway().me;
  const [value, setValue] = useState('');
  const [expiresAt, setExpiresAt] = useState<string>();
  async function run(): Promise<string> {
    const { id } = await post<SecretItem>(`sources/${source}/secrets`, { value, expiresAt });
    return `Added ${id} to ${source}.`;
  }
  return (
    <Dialog
      title={`Add a secret to ${source}`}
      onClose={onClose}
      confirm={storedSecrets ? { label: 'Add secret', run } : undefined}
    >
      {storedSecrets ? (
        <>
          <p class="muted">
            It verifies requests at once, beside the others. It is stored encrypted and never shown again.
          </p>
          <SecretField label="Secret" required value={value} onInput={setValue} />
          <TimeInput label="Expires (optional)" value={expiresAt} onChange={setExpiresAt} />
        </>
      ) : (
        <Problem text="Stored secrets are off until `HOOKKEEP_ENCRYPTION_KEY` is set. Set it, or add the secret to the source's `secrets` in the config." />
      )}
    </Dialog>
  );
}

interface RetireProps {
  source: string;
  secret: SecretItem;
  among: SecretItem[];
  /** Whether the source verifies nothing without a secret. */
  isNeeded: boolean;
  onClose: () => void;
}

function RetireDialog({ source, secret, among, isNeeded, onClose }: RetireProps) {
  const { id, sameAs, lastUsedAt } = secret;
  const run = () => remove(`sources/${source}/secrets/${id}`).then(() => `Retired ${id}.`);
  const going = among.filter((other) => other.id === id || sameAs.includes(other.id));
  const live = among.filter(({ state }) => state === 'live');
  const isLast = isNeeded && live.length > 0 && live.every((other) => going.includes(other));
  const label = isLast ? 'Retire the last live secret' : 'Retire secret';
  return (
    <Dialog title={`Retire ${id}?`} onClose={onClose} confirm={{ label, run }}>
      <p>
        {secret.state === 'unreadable'
          ? 'It is deleted. It cannot be read, so a copy of its value would stay live.'
          : 'Requests signed with it will be refused.'}{' '}
        Last used: <Ago at={lastUsedAt} />.
      </p>
      {sameAs.length > 0 && <p>The same value is retired as {sameAs.join(' and ')} too.</p>}
      {going.some(({ origin }) => origin === 'config') && (
        <p class="muted">It stays refused while the config has it, also after a restart.</p>
      )}
      {isLast && (
        <Problem text={`This is the last live secret of ${source}: without it, every request is refused.`} />
      )}
    </Dialog>
  );
}
