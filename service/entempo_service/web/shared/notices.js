// Caveats, shown beside the numbers that they qualify.

import { disclosure, h } from "./dom.js";
import { inPageWords } from "./wording.js";

// This one stands above all of a job's views.
export const ATTRIBUTE_CHANGED = "attribute_changed";

/** Where one caveat holds for many models, all but the first fold away. */
export function notices(items) {
  const item = ([code, [first, ...rest]]) => {
    const more =
      rest.length > 0 &&
      disclosure(
        `${rest.length} more like this`,
        rest.map(({ message }) => h("p", inPageWords(message))),
      );
    return h("li", { "data-code": code }, inPageWords(first.message), more);
  };
  const byCode = [...Map.groupBy(items, ({ code }) => code)];
  return items.length > 0 && h("ul.notices", { "aria-label": "Notices" }, byCode.map(item));
}

/** A result's notices on these tables. `null` stands for those on the whole result. */
export function noticesOn(result, ...tables) {
  const own = ({ code, table }) => tables.includes(table) && code !== ATTRIBUTE_CHANGED;
  return notices(result.notices.filter(own));
}
