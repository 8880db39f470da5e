const KEY = String.raw`[\w][-\w./]*`;
const VALUE = String.raw`[-\w.]*`;
const REQUIREMENT = String.raw`(!\s*${KEY}|${KEY}(\s*(==?|!=|<|>)\s*${VALUE}|\s+(in|notin)\s*\([-\w.,\s]*\))?)`;
const SELECTOR = new RegExp(String.raw`^${REQUIREMENT}(\s*,\s*${REQUIREMENT})*$`);

/** Catches at start-up what would otherwise be a watch that fails for ever. */
export function parseLabelSelector(text = ''): string | undefined {
  const selector = text.trim();
  if (!selector) return undefined;
  if (SELECTOR.test(selector)) return selector;
  throw new Error(
    `--label-selector: ${JSON.stringify(selector)} is not a selector such as "shard=a" or "shard in (a,b)"`,
  );
}
