ALTER TABLE shelves RENAME TO list_index;
ALTER TABLE shelf_counts RENAME TO list_counts;
ALTER TABLE open_runs RENAME TO open_attempts;
ALTER TABLE run_outputs RENAME TO attempt_outputs;
