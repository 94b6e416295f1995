// The parts of the shell that can come a moment after the first screen.

import { followSelection } from "../shared/selection.js";
import { mountViewer } from "../shared/viewer.js";
import { mountFilters } from "./filters.js";
import { mountSelectionBar } from "./selection_bar.js";
import { mountUploadReports } from "./upload_reports.js";
import { resumeUploads } from "./uploads.js";
import { mountWords } from "./words.js";

export function mount() {
  followSelection();
  mountFilters();
  mountSelectionBar();
  mountViewer();
  mountUploadReports();
  mountWords();
  resumeUploads();
}
