/** Gives a function that reads and applies. Reads can overlap, so an answer is dropped if a later read's came first. */
export function applyingNewest<Answer>(
  read: () => Promise<Answer>,
  apply: (answer: Answer) => void,
): () => Promise<void> {
  let [asked, applied] = [0, 0];
  return async () => {
    const number = ++asked;
    const answer = await read();
    if (number < applied) return;
    applied = number;
    apply(answer);
  };
}
