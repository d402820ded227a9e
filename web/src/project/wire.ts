// The methods of the session wire that read a project. docs/session-wire.md describes them.

export interface ChangedFile {
  path: string;
  old_path?: string;
  status: "added" | "modified" | "deleted" | "renamed";
  added: number;
  removed: number;
  binary: boolean;
}

export interface Changes {
  repository: boolean;
  branch: string;
  files: ChangedFile[];
  truncated: boolean;
}

export interface FolderEntry {
  name: string;
  folder: boolean;
  size: number;
}

interface Content {
  binary: boolean;
  truncated: boolean;
}

type At = { project: string; path: string };

export interface ProjectMethods {
  "project.changes": { params: { project: string }; result: Changes };
  "project.diff": { params: At; result: Content & { hunks: string } };
  "project.list": { params: At; result: { entries: FolderEntry[]; truncated: boolean } };
  "project.read": { params: At; result: Content & { text: string; size: number; image?: string } };
  "project.find": { params: { project: string; query: string }; result: { paths: string[] } };
}
