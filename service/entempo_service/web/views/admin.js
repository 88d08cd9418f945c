// Users, the queue and the workers.

import { send } from "../shared/api.js";
import { badge, button, card, heading } from "../shared/dom.js";
import { moment } from "../shared/format.js";
import { statusBadge } from "../shared/jobs.js";
import { list } from "../shared/lists.js";
import { canWrite, kindTitle, session } from "../shared/session.js";
import { users } from "./users.js";

const WORKERS = [
  { title: "Worker", show: ({ host, pid }) => `${host}, process ${pid}` },
  {
    key: "live",
    title: "Status",
    show: (live) => (live ? badge("live", "good") : badge("silent", "bad")),
  },
  { title: "Busy slots", show: ({ running, slots }) => `${running} of ${slots}` },
  { key: "version" },
  { key: "seen_at", title: "Last seen", show: moment },
];

export async function admin() {
  if (!session.user.admin) throw new Error("Only admins can see this page.");
  const cancel = async ({ id, kind, owner }) => {
    if (!confirm(`Cancel this job of ${owner} (${kindTitle(kind)})? Its work so far is lost.`))
      return;
    await send("POST", `queue/${id}/cancel`);
    await queue.reload();
  };
  const queueColumns = [
    { key: "kind", title: "Job", show: kindTitle },
    { key: "owner" },
    { title: "Status", show: statusBadge },
    { key: "attempts" },
    { key: "created_at", title: "Submitted", show: moment },
    {
      title: "",
      show: (job) => canWrite() && button("Cancel", () => cancel(job), { tone: "quiet" }),
    },
  ];
  const [queue, workers, people] = await Promise.all([
    list("queue", {}, queueColumns, "No job is waiting or running."),
    list("workers", {}, WORKERS, "No worker is running, so jobs will wait."),
    users(),
  ]);
  return [
    heading("Admin", [
      "Admins see that jobs run, but not what is in them. A user is told when their tokens are reset.",
    ]),
    people,
    card({ title: "Queue" }, queue),
    card({ title: "Workers" }, workers),
  ];
}
