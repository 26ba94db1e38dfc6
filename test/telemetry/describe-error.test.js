import { expect, test } from 'vitest';
import { withDeadline } from '../../src/db/deadline.js';
import { describeError } from '../../src/telemetry/describe-error.js';

test('a deadline that passed is logged without a stack, and a fault with one', async () => {
  const late = await withDeadline(1, new Promise(() => {})).catch(describeError);
  expect(late).toEqual({ name: 'DeadlineError', message: 'no answer within 1 ms' });
  const faulty = await withDeadline(60_000, Promise.reject(new TypeError('broken'))).catch(describeError);
  expect(faulty.stack).toContain('describe-error.test.js');
});
