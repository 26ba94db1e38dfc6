import { randomBytes, randomUUID } from 'node:crypto';
import { decodeExactly, readSignature, signMessage } from './crypto.js';
import { keyFormat } from './keys.js';
import type { Algorithm, Key, Scheme } from './scheme.js';

interface StandardSchemeOptions {
  /** The prefix of the headers that `sign` writes. Both are read. */
  prefix?: 'webhook' | 'svix';
  /** For a sender that departs from the specification: whether this secret is the key as it stands, undecoded. */
  isPlain?: (secret: string) => boolean;
}

const VERSIONS = new Map<string, Algorithm>([
  ['v1', 'hmac-sha256'],
  ['v1a', 'ed25519'],
]);
const publicKeys = keyFormat('ed25519', 'base64');

/** Standard Webhooks, which Svix also sends: `v1` with a `whsec_` secret, `v1a` with a `whpk_` public key. */
export function standardScheme({ prefix = 'webhook', isPlain }: StandardSchemeOptions = {}): Scheme {
  function decodeSecret(secret: string): Key {
    if (isPlain?.(secret)) return Buffer.from(secret);
    if (/^(whpk_|-----)/.test(secret)) return publicKeys.decodeSecret(secret.replace(/^whpk_/, ''));
    if (secret.startsWith('whsk_')) throw new Error('this is a private key; list the public one, "whpk_…"');
    // Supabase shows its secrets with the signature's version in front.
    const key = decodeExactly(secret.replace(/^(v1,)?whsec_/, ''), 'base64');
    if (!key?.length) throw new Error('the secret must be "whsec_" and then base64 text');
    return key;
  }

  return {
    decodeSecret,

    claims({ headers, body }) {
      const read = (name: string) => headers[`webhook-${name}`] || headers[`svix-${name}`] || '';
      if (!read('signature')) return [];
      // Entries are separated by a space, or by a comma and a space where the header is repeated.
      const signatures = read('signature')
        .split(/,? /)
        .flatMap((entry) => {
          const [version, text] = entry.split(',', 2);
          const algorithm = VERSIONS.get(version!);
          return algorithm ? readSignature(algorithm, text, 'base64') : [];
        });
      const messages = [signedText(read('id'), read('timestamp'), body)];
      return [{ signatures, messages, timestamp: new Date(Number(read('timestamp') || NaN) * 1000) }];
    },

    sign(request, secret, now) {
      const id = request.headers['webhook-id'] ?? request.headers['svix-id'] ?? `msg_${randomUUID()}`;
      const time = String(Math.floor(now.getTime() / 1000));
      const [version, key] = /^(whpk_|-----)/.test(secret)
        ? ['v1a', publicKeys.signingKey(secret)]
        : ['v1', decodeSecret(secret)];
      const signature = signMessage(VERSIONS.get(version)!, key, signedText(id, time, request.body));
      const headers = Object.assign({}, request.headers, {
        [`${prefix}-id`]: id,
        [`${prefix}-timestamp`]: time,
        [`${prefix}-signature`]: `${version},${signature.toString('base64')}`,
      });
      return { ...request, headers };
    },

    generateSecret() {
      const secret = `whsec_${randomBytes(32).toString('base64')}`;
      return { secret, signingSecret: secret };
    },
  };
}

function signedText(id: string, time: string, body: Buffer) {
  // Node reads header bytes as Latin-1.
  return [Buffer.from(`${id}.${time}.`, 'latin1'), body];
}
