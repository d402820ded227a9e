// A go.mod marks the edge of a module, so `go vet ./...` stays out of any Go files that packages ship.
import { writeFileSync } from "node:fs";

writeFileSync("node_modules/go.mod", "module node_modules\n");
