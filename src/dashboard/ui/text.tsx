import type { ComponentChildren } from 'preact';
import { formatRelative, formatSecond, inWords } from '../lib/format.js';

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'plain';

const TONES: Record<string, Tone> = {
  processed: 'good',
  delivered: 'good',
  succeeded: 'good',
  complete: 'good',
  recovered: 'good',
  resolved: 'good',
  active: 'good',
  healthy: 'good',
  live: 'good',
  running: 'info',
  pending: 'info',
  retrying: 'warn',
  retry_later: 'warn',
  interrupted: 'warn',
  paused: 'warn',
  throttled: 'warn',
  failing: 'warn',
  failed: 'bad',
  error: 'bad',
  timeout: 'bad',
  lost: 'bad',
  incomplete: 'bad',
  disabled: 'bad',
  unreadable: 'bad',
  firing: 'bad',
};

export const toneOf = (state: string): Tone => TONES[state] ?? 'plain';

export function Badge({ state, tone = toneOf(state) }: { state: string; tone?: Tone }) {
  return <span class={`badge ${tone}`}>{inWords(state)}</span>;
}

/** For an event or a delivery. */
export function WorkBadge({
  work,
}: {
  work: { state: string; error?: string; held?: string; ignoredBecause?: string };
}) {
  if (work.held) return <Badge state="held" tone="warn" />;
  if (work.ignoredBecause && work.ignoredBecause !== 'unwanted') return <Badge state={work.ignoredBecause} />;
  return <Badge state={work.state === 'pending' && work.error ? 'retrying' : work.state} />;
}

export function Time({ at }: { at: string }) {
  return (
    <time dateTime={at} title={`${at} (${formatRelative(at)})`}>
      {formatSecond(at)}
    </time>
  );
}

export function Ago({ at, otherwise = 'never' }: { at: string | undefined; otherwise?: string }) {
  if (!at) return <span class="muted">{otherwise}</span>;
  return (
    <time dateTime={at} title={`${formatSecond(at)} (${at})`}>
      {formatRelative(at)}
    </time>
  );
}

/** One of the gateway's messages, with its commands set as code and its times made local. */
export function Message({ text }: { text: string }) {
  const parts = text.split(/`([^`]+)`|(?<=: )(hookkeep .*)$|(?<!such as )(\d{4}-\d\d-\d\dT[\d:.]+Z)/);
  const shown = parts.map((part, at) => {
    if (!part || at % 4 === 0) return part;
    return at % 4 === 3 && Date.parse(part) ? <Time at={part} /> : <code>{part}</code>;
  });
  return <>{shown}</>;
}

/** Rows without a value are left out. */
export function Facts({ rows }: { rows: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(rows).map(
        ([label, value]) =>
          value && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

interface FigureProps {
  label: string;
  children: ComponentChildren;
  note?: ComponentChildren;
  tone?: Tone | false;
  href?: string;
}

export function Figure({ label, children, note, tone, href }: FigureProps) {
  const Tag = href ? 'a' : 'div';
  return (
    <Tag class={`figure ${tone || ''}`} href={href}>
      <span class="label">{label}</span> <strong>{children}</strong> {note && <small>{note}</small>}
    </Tag>
  );
}

export function Tags({ names, link }: { names: string[]; link?: (name: string) => string }) {
  if (names.length === 0) return <span class="muted">none</span>;
  return (
    <span class="tags">
      {names.map((name) => (
        <code key={name}>{link ? <a href={link(name)}>{name}</a> : name}</code>
      ))}
    </span>
  );
}
