// Stops a turn in a checkout that you have not trusted. `trustcheck setup` wrote this.
import { spawnSync } from "node:child_process";

export const TrustcheckAlarm = async ({ directory }) => ({
  "@EVENT@": async () => {
    const result = spawnSync("/bin/sh", ["-c", "@COMMAND@"], { cwd: directory, input: "", encoding: "utf8" });
    if (result.status === 2) throw new Error(result.stderr);
  },
});
