// Files that the page hands to the user, named after what they hold.

const LONGEST_NAME = 120;

export const slug = (...parts) =>
  (parts.join(" ").match(/[\p{L}\p{N}]+(?:\.\d+)?/gu) ?? []).join("-").toLowerCase();

/** The page's heading, which names the dataset or the job, and then `parts`. */
export function fileName(...parts) {
  const subject = document.querySelector("h1").textContent.replace(/(\.[a-z]\w*)+$/i, "");
  return slug(subject.slice(0, LONGEST_NAME / 2), ...parts).slice(0, LONGEST_NAME);
}

export function saveBlob(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
