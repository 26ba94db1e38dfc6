import { hideNamed, isCredentialField, mayNameCredential } from './credential-names.js';
import { HIDDEN, LONG_SECRET, SecretSet } from './secret-set.js';

let concealed = new SecretSet();

/** Keeps `secret` out of this process's logs, replies and alerts, and of the errors that it stores. */
export function conceal(secret: string | undefined): void {
  concealed.add(secret);
}

/** For tests that share a process, where one's secret could be another's plain text. */
export function forgetSecrets(): void {
  concealed = new SecretSet();
}

/** Hides only what cannot be there by chance, so it suits a sender's text that may yet be verified or handled. */
export function scrub(text: string): string {
  return concealed.hide(text, LONG_SECRET);
}

/** Hides known secrets of any length. */
export function hideSecrets(text: string): string {
  return concealed.hide(text);
}

/** For messages: hides known secrets of any length, and whatever stands under a credential's name. */
export function censor(text: string): string {
  return hideNamed(hideSecrets(text));
}

/** A string with the colon that makes it a key. */
const JSON_STRING = /("[^"\\]*(?:\\.[^"\\]*)*")(:?)/g;

/** Censors a line of JSON string by string, so that it stays JSON. */
export function censorJson(line: string): string {
  if (!concealed.mayBeIn(line) && !mayNameCredential(line)) return line;
  let credentialAt = -1;
  return line.replace(JSON_STRING, (token, string: string, colon: string, at: number) => {
    const text = JSON.parse(string) as string;
    if (!colon) return JSON.stringify(at === credentialAt ? HIDDEN : censor(text));
    if (isCredentialField(text)) credentialAt = at + token.length;
    return `${JSON.stringify(scrub(text))}:`;
  });
}
