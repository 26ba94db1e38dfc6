import { host } from './host.js';

/** The API's parameters, as the forms and filters call them. */
const LABELS: Record<string, string> = {
  account: 'Account',
  address: 'Address',
  api: 'API credentials',
  contains: 'Contains',
  cursor: "The link's page",
  description: 'Description',
  destination: 'Destination',
  email: 'E-mail address',
  eventId: 'Event id',
  expiresAt: 'Expires',
  externalId: 'External id',
  failing: 'Health',
  id: "The link's id",
  ids: 'Id',
  mentions: 'Mentions',
  name: 'Name',
  origin: 'Origin',
  rate: 'Rate',
  reason: 'Reason',
  resource: 'Resource',
  secrets: 'Secret',
  sentTo: 'Sent to',
  since: 'From',
  source: 'Source',
  state: 'State',
  tenant: 'Tenant',
  text: 'Search',
  type: 'Type',
  types: 'Event types',
  until: 'Until',
  url: 'URL',
  value: 'Secret',
};

export const labelOf = (name: string) => (Object.hasOwn(LABELS, name) ? LABELS[name]! : name);

/** Its message is fit to show. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number | undefined,
  ) {
    super(
      message.replace(
        /(?<=^|; )\w+(?:\.\d+)?(?=: )|(?<=(?:before|after|than) )`?(?:since|until)\b`?/g,
        (name) => labelOf(name.replace(/`|\.\d+/g, '')),
      ),
    );
  }
}

/** Neither the request's fault nor the operator's, so it is told once and tried again. */
export class Outage extends ApiError {
  constructor(message: string) {
    super(message, undefined);
  }
}

/** An exception's own text goes to the console, and never on the page. */
export function plainly(thrown: unknown): ApiError {
  if (thrown instanceof ApiError) return thrown;
  console.error(thrown);
  return new ApiError(
    `${host.words.page} ran into a fault. Reload it; the browser's console has the cause.`,
    500,
  );
}
