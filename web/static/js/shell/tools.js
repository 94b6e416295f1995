// What works on every page.

import { followSelection } from "../shared/selection.js";
import { mountViewer } from "../shared/viewer.js";
import { mountDropping } from "./dropping.js";
import { mountFilters } from "./filters.js";
import { mountFolderPicker } from "./folder_picker.js";
import { mountSearchBox } from "./search_box.js";
import { mountSelectionBar } from "./selection_bar.js";
import { mountUploadReports } from "./upload_reports.js";
import { resumeUploads } from "./uploads.js";

export function mount() {
  followSelection();
  mountSearchBox();
  mountFilters();
  mountSelectionBar();
  mountViewer();
  mountFolderPicker();
  mountDropping();
  mountUploadReports();
  resumeUploads();
  for (const control of document.querySelectorAll("[data-tool]")) control.inert = false;
}
