import { pino, type DestinationStream, type LevelWithSilent, type Logger } from 'pino';
import { lazy } from '../plugin/lazy.js';
import { describeError, describeErrors } from './describe-error.js';
import { writeLine } from './output.js';
import { censorJson } from './scrub.js';
import { traceFields } from './traces.js';

export type { Logger };

const pretty = lazy<typeof import('pino-pretty')>('pino-pretty');

interface LoggerOptions {
  level?: LevelWithSilent;
  /** Lines for people, in place of JSON. */
  readable?: boolean | undefined;
  destination?: DestinationStream;
}

export function createLogger({
  level = 'info',
  readable = false,
  destination = { write: writeLine },
}: LoggerOptions = {}): Logger {
  const streamWrite = (line: string) => escapeControls(censorJson(line), readable);
  return pino(
    {
      level,
      mixin: traceFields,
      hooks: { streamWrite },
      serializers: { err: describeError },
      formatters: { log: describeErrors },
    },
    readable ? readableOutput(destination) : destination,
  );
}

/** A promise that one handler forgot to await should not take every other event down. */
export function logUnhandledRejections(log: Logger): void {
  process.on('unhandledRejection', (err) =>
    log.error({ err }, 'a promise was rejected and nothing handled it'),
  );
}

function readableOutput(destination: DestinationStream): DestinationStream {
  const format = pretty().prettyFactory({
    singleLine: true,
    ignore: 'pid,hostname',
    translateTime: 'SYS:HH:MM:ss',
  });
  return { write: (line) => destination.write(format(line)) };
}

/** JSON leaves C1 controls raw, and the readable format undoes JSON's escapes; either could steer a terminal. */
function escapeControls(line: string, readable: boolean): string {
  const json = line.replace(/[\x7f-\x9f]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
  if (!readable) return json;
  return json.replace(/\\(\\|[rbf]|u00[01789].)/g, (escape, kind) =>
    kind === '\\' ? escape : `\\${escape}`,
  );
}
