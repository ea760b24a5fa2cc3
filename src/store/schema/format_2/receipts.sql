-- Each new receipt clears away the old ones.
CREATE INDEX receipts_by_age ON receipts (at);
