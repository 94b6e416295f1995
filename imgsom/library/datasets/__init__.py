"""Labels, audits, splits, samples and exports, for people who curate data sets."""
